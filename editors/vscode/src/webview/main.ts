import type { DialogueView, ResultsView } from "../view";
import { DIALOGUE_SECTIONS } from "./dialogue";
import { createHtml, type ChildContent } from "./dom";
import { sendMessage } from "./host";
import { renderPlot } from "./plot";
import { renderActions, renderChanges, renderHeader, renderRules, renderScore, renderUncovered } from "./sections";

/** The section renderers of a result, by element id, in page order. */
const RESULT_SECTIONS: Record<string, (view: ResultsView) => ChildContent[]> = {
  header: renderHeader,
  actions: renderActions,
  score: renderScore,
  plot: renderPlot,
  rules: renderRules,
  changes: renderChanges,
  uncovered: renderUncovered,
};

let latestView: ResultsView | DialogueView | undefined;

function renderView(view: ResultsView | DialogueView): void {
  latestView = view;
  if ("questionKind" in view) renderSections(DIALOGUE_SECTIONS, view);
  else renderSections(RESULT_SECTIONS, view);
}

function renderSections<V>(sections: Record<string, (view: V) => ChildContent[]>, view: V): void {
  for (const existing of document.querySelectorAll("body > section")) if (!(existing.id in sections)) existing.remove();
  for (const [id, renderSection] of Object.entries(sections)) {
    const section = createHtml("section", { id }, ...renderSection(view));
    const existing = document.getElementById(id);
    // An unchanged section is not replaced, which preserves the selection and focus.
    if (!existing) document.body.append(section);
    else if (!existing.isEqualNode(section)) replaceSection(existing, section);
  }
}

/** Replaces `existing` with `section`, and focuses the button with the same index, such as Cancel after Learn. */
function replaceSection(existing: HTMLElement, section: HTMLElement): void {
  const focusedIndex = [...existing.querySelectorAll("button")].findIndex(
    (button) => button === document.activeElement,
  );
  existing.replaceWith(section);
  if (document.hasFocus()) section.querySelectorAll("button")[focusedIndex]?.focus();
}

window.addEventListener("message", (event: MessageEvent<ResultsView | DialogueView>) => renderView(event.data));
window.addEventListener("resize", () => latestView && renderView(latestView));
sendMessage({ type: "ready" });
