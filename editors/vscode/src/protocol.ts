// The server's LSP extensions, as specified in docs/protocol.md.

import type { Location } from "vscode-languageclient";

export interface Notifications {
  "las/result": JobResult;
  "las/marks": DecorationParams;
  "las/space": SpaceListing;
}

/** The parameters of `las/files`. */
export interface FilesParams {
  id: number;
  files: string[];
}

/** The parameters of `las/result`. */
export interface JobResult {
  uri: string;
  version: number;
  job: number;
  kind: "learn" | "test";
  live: boolean;
  running: boolean;
  elapsed: number;
  phase: string | null;
  status: "running" | "optimal" | "unsatisfiable" | "stopped" | "tested" | "error";
  cause: string | null;
  dialect: "ilasp" | "fastlas";
  learner: "las" | "weights" | "ilasp" | "fastlas";
  score: number | null;
  cost: number | null;
  penalty: number | null;
  lower_bound: number | null;
  examples: number;
  rules: LearnedRule[];
  uncovered: UncoveredExample[];
}

export interface LearnedRule {
  text: string;
  cost: number;
  location: Location | null;
}

export interface UncoveredExample {
  id: string | null;
  penalty: number | null;
  location: Location;
}

/** The parameters of `las/marks`. */
export interface DecorationParams {
  uri: string;
  version: number;
  task: string;
  running: boolean;
  outdated: boolean;
  rules: { line: number; endLine: number; text: string; cost: number }[];
  covered: number[];
  uncovered: { line: number; id: string | null; penalty: number | null }[];
}

/** The parameters of `las/space`. */
export interface SpaceListing {
  uri: string;
  text: string;
}

/** The response to `las.elicit`. */
export interface ElicitationQuestion {
  ask: "choice" | "improvement" | "critique";
  number: number;
  configurations: Configuration[];
  atoms: string[];
  features: string[];
  conditions: string[];
  rules: string[];
}

export interface Configuration {
  atoms: string[];
  notes: string[];
  picture: string[][] | null;
}

export type ElicitationReply =
  { choose: number } | { edit: string } | { more: string } | { less: string } | { critique: string };
