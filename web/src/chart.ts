// The live chart: a line for each column of numbers, split by the first column of other values.
import uPlot from "uplot";
import { type Row, numberOf, secondsOf, textOf } from "./terms";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b"];
const POINTS_MAX = 2000;
const HEIGHT = 240;

function tickLabels(_plot: uPlot, ticks: number[]): string[] {
  const step = (ticks[1] ?? 0) - (ticks[0] ?? 0);
  return ticks.map((seconds) => {
    const [day, clock = ""] = new Date(seconds * 1000).toISOString().split("T");
    const time = clock.slice(0, step >= 60 ? 5 : step >= 1 ? 8 : 12);
    return step >= 86400 ? `${day}` : seconds === ticks[0] || seconds % 86400 === 0 ? `${time}\n${day}` : time;
  });
}

export class Chart {
  private readonly lines = new Map<string, Map<number, number>>();
  private plot?: uPlot;
  private plotted = "";

  constructor(private readonly parent: HTMLElement) {
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(parent);
  }

  clear(): void {
    this.lines.clear();
  }

  /** The column whose times the rows are plotted by, if there is one. */
  static timeColumn(columns: string[], rows: Row[]): string | undefined {
    return columns.find((column) => rows.some((row) => secondsOf(row[column]) !== undefined));
  }

  /** `reported` places rows that have no time of their own. */
  add(columns: string[], rows: Row[], reported?: number): void {
    const time = Chart.timeColumn(columns, rows);
    const values = columns.filter((column) => rows.some((row) => numberOf(row[column]) !== undefined));
    const split = columns.find((column) => column !== time && !values.includes(column));
    for (const row of rows) {
      const x = time ? secondsOf(row[time]) : reported;
      for (const column of values) {
        const y = numberOf(row[column]);
        const name = [split && textOf(row[split]), (!split || values.length > 1) && column];
        if (x !== undefined && y !== undefined) this.addPoint(name.filter(Boolean).join(" "), x, y);
      }
    }
  }

  draw(): void {
    const lines = [...this.lines].sort(([a], [b]) => a.localeCompare(b));
    const names = lines.map(([name]) => name);
    const xs = [...new Set(lines.flatMap(([, points]) => [...points.keys()]))].sort((a, b) => a - b);
    const data: uPlot.AlignedData = [xs, ...lines.map(([, points]) => xs.map((x) => points.get(x) ?? null))];
    if (JSON.stringify(names) === this.plotted) {
      this.plot?.setData(data);
      return;
    }
    this.plotted = JSON.stringify(names);
    this.plot?.destroy();
    const series = names.map((label, i) => ({ label, stroke: COLOURS[i], width: 2, spanGaps: true }));
    const tzDate = (seconds: number): Date => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC");
    const time = { label: "UTC", value: "{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}" };
    const options = { ...this.size(), tzDate, axes: [{ space: 80, values: tickLabels }], series: [time, ...series] };
    this.plot = names.length ? new uPlot(options, data, this.parent) : undefined;
  }

  private size(): { width: number; height: number } {
    return { width: this.parent.clientWidth, height: HEIGHT };
  }

  private addPoint(name: string, x: number, y: number): void {
    if (!this.lines.has(name) && this.lines.size < COLOURS.length) this.lines.set(name, new Map());
    const points = this.lines.get(name)?.set(x, y);
    if (points && points.size > POINTS_MAX) points.delete(points.keys().next().value ?? x);
  }
}
