import js from "@eslint/js";
import ts from "typescript-eslint";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Data must stay text: use element() or textContent.",
}));

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...ts.configs.strict,
  { rules: { "no-undef": "off", "no-restricted-properties": ["error", ...markupSinks] } },
  { files: ["Weir/**"], rules: { "@typescript-eslint/no-require-imports": "off" } },
];
