import type { ProgressSample, ResultsView } from "../view";
import { createHtml, createSvg, type ChildContent } from "./dom";
import { createHeading } from "./sections";
import { formatDuration } from "./time";

const HEIGHT = 116;
const MARGIN = { left: 38, right: 8, top: 8, bottom: 20 };

/** Plots the best score and the lower bound over time. They are equal once the hypothesis is proved optimal. */
export function renderPlot({ job }: ResultsView): ChildContent[] {
  if (job?.result.kind !== "learn") return [];
  const { history, result } = job;
  const maxValue = history.reduce((max, { score, lowerBound }) => Math.max(max, score ?? 0, lowerBound ?? 0), 0);
  if (maxValue === 0) return [];

  const width = document.getElementById("header")?.clientWidth ?? 0;
  const axisMax = computeAxisMax(maxValue);
  // The time axis starts at the first score or nonzero bound, which omits the grounding phase.
  const startSeconds = history.find(({ score, lowerBound }) => score !== null || lowerBound)?.seconds ?? 0;
  const scaleX = (seconds: number): number =>
    MARGIN.left +
    (Math.max(0, seconds - startSeconds) / (result.elapsed - startSeconds || 1)) * (width - MARGIN.left - MARGIN.right);
  const scaleY = (value: number): number => MARGIN.top + (1 - value / axisMax) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const renderGridLine = (value: number): ChildContent[] => [
    createSvg("line", {
      class: "grid",
      x1: MARGIN.left,
      x2: width - MARGIN.right,
      y1: scaleY(value),
      y2: scaleY(value),
    }),
    createSvg("text", { x: MARGIN.left - 6, y: scaleY(value) + 4, "text-anchor": "end" }, formatCompactNumber(value)),
  ];
  const renderSeries = (key: keyof Omit<ProgressSample, "seconds">, className: string): ChildContent[] => {
    const points = history.flatMap(({ seconds, [key]: value }) =>
      value === null ? [] : { x: scaleX(seconds), y: scaleY(value) },
    );
    const lastPoint = points.at(-1);
    if (!lastPoint) return [];
    const pathCommands = points.map((point, index) =>
      index === 0 ? `M${point.x} ${point.y}` : `H${point.x}V${point.y}`,
    );
    return [
      createSvg("path", { class: className, d: `${pathCommands.join("")}H${scaleX(result.elapsed)}` }),
      createSvg("circle", { class: className, cx: scaleX(result.elapsed), cy: lastPoint.y, r: 3 }),
    ];
  };

  const label = `Best score ${result.score ?? "none"} and lower bound ${result.lower_bound ?? 0} over time`;
  return [
    createHeading("Search"),
    createHtml(
      "p",
      { class: "legend" },
      createHtml("span", { class: "score" }, "best score"),
      createHtml("span", { class: "bound" }, "lower bound"),
    ),
    createSvg(
      "svg",
      { role: "img", "aria-label": label, width, height: HEIGHT },
      ...[0, axisMax / 2, axisMax].flatMap(renderGridLine),
      createSvg("text", { x: MARGIN.left, y: HEIGHT - 4 }, formatDuration(startSeconds)),
      createSvg(
        "text",
        { x: width - MARGIN.right, y: HEIGHT - 4, "text-anchor": "end" },
        formatDuration(result.elapsed),
      ),
      ...renderSeries("lowerBound", "bound"),
      ...renderSeries("score", "score"),
    ),
  ];
}

/** Rounds `value` up so that both the axis maximum and its half are round numbers. */
function computeAxisMax(value: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value / 4)));
  return Math.ceil(value / step) * step;
}

function formatCompactNumber(value: number): string {
  return value.toLocaleString("en", { notation: "compact" });
}
