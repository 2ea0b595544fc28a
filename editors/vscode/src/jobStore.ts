import * as vscode from "vscode";
import type { DecorationParams, JobResult } from "./protocol";
import type { LanguageServer } from "./server";
import type { ProgressSample } from "./view";

/** The latest job of a task. */
export interface JobState {
  result: JobResult;
  /** The job's start time, in milliseconds since the epoch. */
  startTime: number;
  history: ProgressSample[];
  /** The result of the most recent earlier job that returned a hypothesis. */
  previousResult: JobResult | undefined;
  isOutdated: boolean;
}

/** Stores the server's results and decorations: the single source of state for the editors, status bar and panel. */
export class JobStore implements vscode.Disposable {
  private readonly jobs = new Map<string, JobState>();
  private readonly decorations = new Map<string, DecorationParams>();
  private lastTask: string | undefined;
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  private readonly decorationEmitter = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;

  /** Fires when `currentTask` or `currentJob` may have changed. */
  readonly onDidChange = this.changeEmitter.event;
  readonly onDidChangeDecorations = this.decorationEmitter.event;

  constructor(server: LanguageServer) {
    this.trackEditor(vscode.window.activeTextEditor);
    this.subscriptions = vscode.Disposable.from(
      server.onNotification("las/result", (result) => this.recordResult(result)),
      server.onNotification("las/marks", (decorations) => this.recordDecorations(decorations)),
      server.onDidChangeState((state) => state === "stopped" && this.clearState()),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.trackEditor(editor)),
      vscode.workspace.onDidOpenTextDocument(() => this.trackEditor(vscode.window.activeTextEditor)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.removeDocument(uri.toString())),
      this.changeEmitter,
      this.decorationEmitter,
    );
  }

  /** The URI of the most recently active task. It is unchanged while the panel or the preview has the focus. */
  get currentTask(): string | undefined {
    return this.lastTask && (this.decorations.get(this.lastTask)?.task ?? this.lastTask);
  }

  get currentJob(): JobState | undefined {
    return this.currentTask === undefined ? undefined : this.jobs.get(this.currentTask);
  }

  getDecorations(uri: string): DecorationParams | undefined {
    return this.decorations.get(uri);
  }

  removeDocument(uri: string): void {
    this.jobs.delete(uri);
    this.decorations.delete(uri);
    this.decorationEmitter.fire();
    this.changeEmitter.fire();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private trackEditor(editor: vscode.TextEditor | undefined): void {
    if (editor?.document.languageId === "las" && ["file", "untitled"].includes(editor.document.uri.scheme)) {
      this.lastTask = editor.document.uri.toString();
    }
    this.changeEmitter.fire();
  }

  private recordResult(result: JobResult): void {
    let job = this.jobs.get(result.uri);
    if (job && result.job < job.result.job) return;
    if (job?.result.job !== result.job) {
      const previousResult = job?.result.score === null ? job.previousResult : job?.result;
      job = { result, startTime: Date.now() - result.elapsed * 1000, history: [], previousResult, isOutdated: false };
      this.jobs.set(result.uri, job);
    }
    job.result = result;
    job.history.push({ seconds: result.elapsed, score: result.score, lowerBound: result.lower_bound });
    this.changeEmitter.fire();
  }

  private recordDecorations(decorations: DecorationParams): void {
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === decorations.uri);
    if (document?.version !== decorations.version) return;
    this.decorations.set(decorations.uri, decorations);
    const job = this.jobs.get(decorations.task);
    if (job) job.isOutdated = decorations.outdated;
    this.decorationEmitter.fire();
    this.changeEmitter.fire();
  }

  /** A restarted server has none of these results, so it could neither update their locations nor accept them. */
  private clearState(): void {
    this.jobs.clear();
    this.decorations.clear();
    this.decorationEmitter.fire();
    this.changeEmitter.fire();
  }
}
