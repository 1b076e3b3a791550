// What the extension's script uses of MediaWiki.
declare module "*/config.json" {
  export const WeirServer: string;
}

declare const mw: {
  msg(key: string): string;
  hook(name: "wikipage.content"): {
    add(handler: (content: { find(selector: string): { toArray(): HTMLElement[] } }) => void): void;
  };
};
