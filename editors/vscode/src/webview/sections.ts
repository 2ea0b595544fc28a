import {
  formatCount,
  formatStatus,
  type PanelCommand,
  type SourceLocation,
  type JobView,
  type ResultsView,
} from "../view";
import { createHtml, filterChildren, type ChildContent } from "./dom";
import { sendMessage } from "./host";
import { formatDuration } from "./time";

export function renderHeader({ fileName, job }: ResultsView): ChildContent[] {
  if (!job) {
    const hint = fileName ? "Learn the task to see its rules here." : "Open a learning task to see its results here.";
    return [createHtml("h1", {}, fileName || "No task"), createHtml("p", { class: "muted" }, hint)];
  }
  const { result } = job;
  const details = [fileName, formatCount(result.examples, "example"), formatDuration(result.elapsed), result.phase];
  return [
    createHtml(
      "h1",
      { class: result.status },
      createHtml("span", { class: "dot" }),
      formatStatus(result),
      job.isOutdated && createHtml("span", { class: "badge", title: "The task was edited since this run" }, "outdated"),
    ),
    createHtml("p", { class: "muted" }, details.filter(Boolean).join(" · ")),
    result.cause !== null && createHtml("p", { class: "cause" }, result.cause),
    result.status === "unsatisfiable" &&
      createHtml("p", { class: "cause" }, "No hypothesis in the space covers every example that has no penalty."),
  ];
}

export function renderActions({ fileName, job }: ResultsView): ChildContent[] {
  if (!fileName) return [];
  const isRunning = job?.result.running ?? false;
  return [
    isRunning ? createCommandButton("cancel", "Cancel", "primary") : createCommandButton("learn", "Learn", "primary"),
    !isRunning && Boolean(job?.rules.length) && createCommandButton("accept", "Accept…"),
    createCommandButton("test", "Test…"),
    createCommandButton("previewSpace", "Preview"),
  ];
}

export function renderScore({ job }: ResultsView): ChildContent[] {
  if (!job) return [];
  const { score, cost, penalty, lower_bound: lowerBound, status } = job.result;
  if (score === null || cost === null || penalty === null) return [];
  const isUnproved = status === "running" || status === "stopped";
  return [
    createHtml(
      "p",
      { class: "sum" },
      createMetric(score, "score", "total"),
      createHtml("span", { class: "operator" }, "="),
      createMetric(cost, job.result.dialect === "fastlas" ? "cost" : "length", "length"),
      createHtml("span", { class: "operator" }, "+"),
      createMetric(penalty, "penalty", "penalty"),
      isUnproved && lowerBound !== null && createMetric(lowerBound, "lower bound", "bound"),
    ),
    createHtml(
      "div",
      { class: "bar", "aria-hidden": "true" },
      createBarSegment(cost, "length"),
      createBarSegment(penalty, "penalty"),
    ),
  ];
}

export function renderRules({ job }: ResultsView): ChildContent[] {
  if (!job || (job.result.score === null && job.rules.length === 0)) return [];
  const title = createHeading(job.result.running ? "Best rules so far" : "Rules", job.rules.length);
  if (job.rules.length === 0) return [title, createHtml("p", { class: "muted" }, "The hypothesis is empty.")];
  const rows = job.rules.map(({ text, cost, location }) =>
    createHtml("li", {}, createRow(location, renderRule(text), createHtml("span", { class: "muted" }, `cost ${cost}`))),
  );
  return [title, createHtml("ul", {}, ...rows)];
}

export function renderChanges({ job }: ResultsView): ChildContent[] {
  if (!job?.changes) return [];
  const { previousScore, addedRules, removedRules, newlyCovered, newlyUncovered } = job.changes;
  const createNote = (text: string): HTMLElement => createHtml("li", { class: "note" }, text);
  const createDiffRenderer = (kind: string, sign: string) => (text: string) =>
    createHtml("li", { class: `diff ${kind}` }, createHtml("span", { "aria-label": kind }, sign), renderRule(text));
  const items = filterChildren([
    previousScore !== job.result.score && createNote(`Score ${previousScore} → ${job.result.score}`),
    ...removedRules.map(createDiffRenderer("removed", "−")),
    ...addedRules.map(createDiffRenderer("added", "+")),
    newlyCovered.length > 0 && createNote(`No longer uncovered: ${newlyCovered.join(", ")}`),
    newlyUncovered.length > 0 && createNote(`Newly uncovered: ${newlyUncovered.join(", ")}`),
  ]);
  return [
    createHeading("Since the last run"),
    items.length > 0
      ? createHtml("ul", {}, ...items)
      : createHtml("p", { class: "muted" }, "The same rules and score."),
  ];
}

export function renderUncovered({ job }: ResultsView): ChildContent[] {
  if (!job || (job.result.score === null && job.uncovered.length === 0)) return [];
  const title = createHeading("Uncovered examples", job.uncovered.length);
  if (job.result.penalty === 0 && job.uncovered.length === 0) {
    return [title, createHtml("p", { class: "muted" }, "Every example is covered.")];
  }
  return [title, createHtml("ul", {}, ...job.uncovered.map(renderExample))];
}

export function createHeading(title: string, itemCount?: number): HTMLElement {
  return createHtml("h2", {}, title, Boolean(itemCount) && createHtml("span", { class: "badge" }, String(itemCount)));
}

function renderExample({ id, penalty, location }: JobView["uncovered"][number]): HTMLElement {
  const details = [id !== null && location.label, penalty === null ? "must be covered" : `penalty ${penalty}`];
  const link = createHtml("span", { class: "link" }, id ?? location.label);
  return createHtml(
    "li",
    {},
    createRow(location, link, createHtml("span", { class: "muted" }, details.filter(Boolean).join(" · "))),
  );
}

function createCommandButton(name: PanelCommand, label: string, className = "secondary"): HTMLElement {
  const button = createHtml("button", { class: className }, label);
  button.onclick = () => sendMessage({ type: "command", command: name });
  return button;
}

function createRow(location: SourceLocation | null, ...cells: ChildContent[]): HTMLElement {
  if (!location) return createHtml("div", { class: "row" }, ...cells);
  const button = createHtml(
    "button",
    { class: "row", title: `Go to ${location.label}`, "data-uri": location.uri },
    ...cells,
  );
  button.onclick = () => sendMessage({ type: "reveal", location });
  return button;
}

function createMetric(value: number, label: string, kind: string): HTMLElement {
  return createHtml(
    "span",
    { class: `metric ${kind}` },
    createHtml("b", {}, value.toLocaleString("en")),
    " ",
    createHtml("small", {}, label),
  );
}

function createBarSegment(value: number, kind: string): ChildContent {
  if (value <= 0) return null;
  const segment = createHtml("span", { class: kind });
  // The content security policy blocks a `style` attribute, but allows the `style` property.
  segment.style.flexGrow = String(value);
  return segment;
}

/** Renders `rule` with its head in bold, which makes a list of rules easier to scan. */
function renderRule(rule: string): HTMLElement {
  const separatorIndex = Math.max(0, rule.search(/:[-~]/));
  return createHtml("code", {}, createHtml("b", {}, rule.slice(0, separatorIndex)), rule.slice(separatorIndex));
}
