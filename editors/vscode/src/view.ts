// The messages between the extension host and the results panel, and formatting that both use.

import type { ElicitationQuestion, ElicitationReply, JobResult } from "./protocol";

export interface ResultsView {
  /** The name of the task's file. */
  fileName: string;
  job: JobView | null;
}

export interface JobView {
  result: Omit<JobResult, "rules" | "uncovered">;
  isOutdated: boolean;
  history: ProgressSample[];
  rules: RuleView[];
  uncovered: ExampleView[];
  changes: ResultDiff | null;
}

export interface ProgressSample {
  seconds: number;
  score: number | null;
  lowerBound: number | null;
}

export interface RuleView {
  text: string;
  cost: number;
  location: SourceLocation | null;
}

export interface ExampleView {
  id: string | null;
  penalty: number | null;
  location: SourceLocation;
}

export interface SourceLocation {
  uri: string;
  /** Zero-based. */
  line: number;
  label: string;
}

/** The differences from the previous result. Examples are identified by their ids. */
export interface ResultDiff {
  previousScore: number | null;
  addedRules: string[];
  removedRules: string[];
  newlyCovered: string[];
  newlyUncovered: string[];
}

export const PANEL_COMMANDS = ["learn", "cancel", "accept", "test", "previewSpace"] as const;
export type PanelCommand = (typeof PANEL_COMMANDS)[number];

export type PanelMessage =
  | { type: "ready" }
  | { type: "command"; command: PanelCommand }
  | { type: "reveal"; location: SourceLocation }
  | ({ type: "dialogue" } & DialogueMessage);

/** Sent instead of a `ResultsView` while a dialogue is active. */
export interface DialogueView {
  questionKind: "choice" | "improvement";
  question: ElicitationQuestion | null;
  /** The error of the last request, if it failed. */
  errorMessage: string | null;
  isBusy: boolean;
}

export type DialogueMessage = { step: "reply"; reply: ElicitationReply } | { step: "skip" | "switch" | "done" };

export function formatStatus({ status, kind, learner, score }: JobView["result"]): string {
  switch (status) {
    case "running":
      return kind === "test" ? "Testing" : "Learning";
    case "optimal":
      return "Optimal";
    case "unsatisfiable":
      return "No solution";
    case "stopped":
      return "Stopped";
    case "tested":
      if (learner === "weights") return "Fitted";
      return score === null ? "Not a solution" : "Tested";
    case "error":
      return "Failed";
  }
}

export function formatCount(quantity: number, noun: string): string {
  return `${quantity.toLocaleString("en")} ${noun}${quantity === 1 ? "" : "s"}`;
}
