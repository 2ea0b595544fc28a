// Converts the current job to the view model of the results panel.

import * as path from "node:path";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { JobStore } from "./jobStore";
import type { DecorationParams, JobResult, UncoveredExample } from "./protocol";
import type { ResultDiff, ExampleView, SourceLocation, ResultsView } from "./view";

export function buildResultsView(jobStore: JobStore): ResultsView {
  const fileName = jobStore.currentTask === undefined ? "" : getFileName(jobStore.currentTask);
  if (!jobStore.currentJob) return { fileName, job: null };
  const { result, previousResult, startTime, history, isOutdated } = jobStore.currentJob;
  const { rules, uncovered, ...summary } = result;
  const hasStaleLocations = isOutdated && !result.running;
  return {
    fileName,
    job: {
      // The server sends no update while the search makes no progress, so `elapsed` is extrapolated.
      result: result.running
        ? { ...summary, elapsed: Math.max(result.elapsed, (Date.now() - startTime) / 1000) }
        : summary,
      history,
      isOutdated: hasStaleLocations,
      rules: rules.map(({ text, cost, location }) => {
        const line = location && jobStore.getDecorations(location.uri)?.rules.find((rule) => rule.text === text)?.line;
        return { text, cost, location: location && convertLocation(result, location, line ?? undefined) };
      }),
      uncovered: buildExampleViews(result, uncovered, (uri) =>
        hasStaleLocations ? jobStore.getDecorations(uri) : undefined,
      ),
      changes: previousResult && !result.running && result.score !== null ? diffResults(previousResult, result) : null,
    },
  };
}

/** `uncovered` has the line numbers at the start of the job. `getDecorations` supplies those after later edits. */
function buildExampleViews(
  result: JobResult,
  uncovered: UncoveredExample[],
  getDecorations: (uri: string) => DecorationParams | undefined,
): ExampleView[] {
  return [...new Set(uncovered.map(({ location }) => location.uri))].flatMap((uri) => {
    const reported = uncovered.filter(({ location }) => location.uri === uri);
    const decorations = getDecorations(uri)?.uncovered;
    return (
      decorations?.map(({ id, penalty, line }) => ({ id, penalty, location: createLocation(result, uri, line) })) ??
      reported.map(({ id, penalty, location }) => ({ id, penalty, location: convertLocation(result, location) }))
    );
  });
}

function convertLocation(result: JobResult, { uri, range }: Location, line = range.start.line): SourceLocation {
  return createLocation(result, uri, line);
}

function createLocation(result: JobResult, uri: string, line: number): SourceLocation {
  return { uri, line, label: uri === result.uri ? `line ${line + 1}` : `${getFileName(uri)}:${line + 1}` };
}

function diffResults(before: JobResult, after: JobResult): ResultDiff {
  const listRuleTexts = ({ rules }: JobResult): string[] => rules.map(({ text }) => text);
  const listUncoveredIds = ({ uncovered }: JobResult): string[] => uncovered.flatMap(({ id }) => id ?? []);
  return {
    previousScore: before.score,
    addedRules: subtractItems(listRuleTexts(after), listRuleTexts(before)),
    removedRules: subtractItems(listRuleTexts(before), listRuleTexts(after)),
    newlyCovered: subtractItems(listUncoveredIds(before), listUncoveredIds(after)),
    newlyUncovered: subtractItems(listUncoveredIds(after), listUncoveredIds(before)),
  };
}

function subtractItems(items: string[], excludedItems: string[]): string[] {
  const excluded = new Set(excludedItems);
  return items.filter((item) => !excluded.has(item));
}

function getFileName(uri: string): string {
  return path.posix.basename(vscode.Uri.parse(uri).path);
}
