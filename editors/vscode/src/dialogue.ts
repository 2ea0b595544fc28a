import * as vscode from "vscode";
import { getErrorMessage } from "./messages";
import type { ElicitationQuestion, ElicitationReply } from "./protocol";
import type { LanguageServer } from "./server";
import type { DialogueMessage, DialogueView } from "./view";

const CHOICE_COUNT = 3;
/** The delay between the last edit of the task and the request for a new question. */
const DEBOUNCE_MILLISECONDS = 300;

/**
 * A preference elicitation dialogue. The answers are stored in the task, so every edit, including an undo, requests the
 * next question.
 */
export class Dialogue implements vscode.Disposable {
  private task: string | undefined;
  private questionKind: DialogueView["questionKind"] = "choice";
  private question: ElicitationQuestion | null = null;
  private errorMessage: string | null = null;
  private isBusy = false;
  /** Responses to earlier requests are discarded. */
  private latestRequestId = 0;
  private debounceTimer: NodeJS.Timeout | undefined;
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;

  readonly onDidChange = this.changeEmitter.event;

  constructor(private readonly server: LanguageServer) {
    this.subscriptions = vscode.Disposable.from(
      this.changeEmitter,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.toString() === this.task && contentChanges.length > 0) this.scheduleNextQuestion();
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.toString() === this.task) this.endDialogue();
      }),
    );
  }

  get view(): DialogueView | null {
    const { questionKind, question, errorMessage, isBusy } = this;
    return this.task === undefined ? null : { questionKind, question, errorMessage, isBusy };
  }

  startDialogue(task: string): Promise<void> {
    this.task = task;
    this.question = null;
    return this.requestQuestion();
  }

  async handleMessage(message: DialogueMessage): Promise<void> {
    if (message.step === "reply") return this.submitReply(message.reply);
    if (message.step === "done") return this.finishDialogue();
    if (message.step === "switch") this.questionKind = this.questionKind === "choice" ? "improvement" : "choice";
    return this.requestQuestion({ critiques: message.step !== "skip" });
  }

  dispose(): void {
    clearTimeout(this.debounceTimer);
    this.subscriptions.dispose();
  }

  private scheduleNextQuestion(): void {
    clearTimeout(this.debounceTimer);
    this.debounceTimer = setTimeout(() => void this.requestQuestion(), this.isBusy ? 0 : DEBOUNCE_MILLISECONDS);
  }

  private requestQuestion({ critiques } = { critiques: true }): Promise<void> {
    return this.sendRequest({ ask: this.questionKind, choices: CHOICE_COUNT, critiques }, (question) => {
      this.question = question as ElicitationQuestion;
      this.isBusy = false;
    });
  }

  /** `isBusy` stays true until the edit that records `reply` has triggered the next question. */
  private async submitReply(reply: ElicitationReply): Promise<void> {
    if (!this.isBusy) await this.sendRequest({ question: this.question, reply });
  }

  /** Ends the dialogue and starts a job that fits the weights, whose result the panel then shows. */
  private async finishDialogue(): Promise<void> {
    const { task, question } = this;
    this.endDialogue();
    if (question?.rules.length) await this.server.executeCommand("las.learn", [task, "weights"]);
  }

  endDialogue(): void {
    clearTimeout(this.debounceTimer);
    this.task = undefined;
    this.latestRequestId++;
    this.changeEmitter.fire();
  }

  private async sendRequest(step: object, onResponse?: (response: unknown) => void): Promise<void> {
    const requestId = ++this.latestRequestId;
    this.isBusy = true;
    this.errorMessage = null;
    this.changeEmitter.fire();
    try {
      const response = await this.server.executeCommand("las.elicit", [this.task, step]);
      if (requestId === this.latestRequestId) onResponse?.(response);
    } catch (error) {
      if (requestId !== this.latestRequestId) return;
      this.errorMessage = getErrorMessage(error);
      this.isBusy = false;
    }
    this.changeEmitter.fire();
  }
}
