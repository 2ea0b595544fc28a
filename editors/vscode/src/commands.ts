import * as vscode from "vscode";
import type { Dialogue } from "./dialogue";
import { promptForRule, ExplanationProvider } from "./explanation";
import type { JobStore } from "./jobStore";
import { getErrorMessage, showError } from "./messages";
import { openNewTask } from "./newTask";
import type { ResultsPanel } from "./panel";
import { pickDestination, pickHypothesis } from "./pickers";
import type { SpacePreview } from "./preview";
import type { LanguageServer } from "./server";

/** Each `las-analyzer.NAME` runs the server's `las.NAME` on the current task. */
const TASK_COMMANDS = ["learn", "cancel", "previewSpace", "test", "accept", "clear", "elicit", "whyRule"];

export class Commands implements vscode.Disposable {
  private readonly explanationProvider: ExplanationProvider;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: LanguageServer,
    private readonly jobStore: JobStore,
    private readonly preview: SpacePreview,
    private readonly panel: ResultsPanel,
    private readonly dialogue: Dialogue,
  ) {
    const registerCommand = (name: string, action: (uri?: unknown) => unknown): vscode.Disposable =>
      vscode.commands.registerCommand(`las-analyzer.${name}`, action);
    // An editor title button passes the `uri` of its editor, which may not be the active editor.
    const resolveTask = (uri: unknown): string | undefined =>
      uri instanceof vscode.Uri ? uri.toString() : jobStore.currentTask;
    this.explanationProvider = new ExplanationProvider(server);
    this.subscriptions = vscode.Disposable.from(
      this.explanationProvider,
      ...TASK_COMMANDS.map((name) =>
        registerCommand(name, (uri) => this.runCommand(`las.${name}`, [resolveTask(uri)])),
      ),
      registerCommand("explain", (uri) => {
        const [task, editor] = [resolveTask(uri), vscode.window.activeTextEditor];
        const cursor = editor?.document.uri.toString() === task ? editor?.selection.active : undefined;
        return this.runCommand("las.explain", [task, cursor && { line: cursor.line, character: cursor.character }]);
      }),
      registerCommand("showResults", () => panel.showPanel({ preserveFocus: false })),
      registerCommand("newTask", openNewTask),
      registerCommand("restartServer", () => server.restartServer()),
      server.onNotification("las/result", ({ status, cause, live }) => {
        if (status === "error" && cause && !live && !panel.isVisible) void showError(cause);
      }),
    );
  }

  /** The entry point of every server command: from a code lens, a code action, the palette or the panel. */
  async runCommand(command: string, [task, ...args]: unknown[]): Promise<void> {
    try {
      if (typeof task !== "string") throw new Error("Open a learning task first.");
      await this.dispatchCommand(command, task, args);
    } catch (error) {
      void showError(getErrorMessage(error));
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async dispatchCommand(command: string, task: string, args: unknown[]): Promise<unknown> {
    switch (command) {
      case "las.learn":
        return this.startJob(command, [task, ...args]);
      case "las.test": {
        const hypothesis = args[0] ?? (await pickHypothesis(vscode.Uri.parse(task)));
        return hypothesis && this.startJob(command, [task, hypothesis]);
      }
      case "las.accept": {
        const destination = args[0] ?? (await pickDestination());
        return destination && this.server.executeCommand(command, [task, destination]);
      }
      case "las.explain":
        return this.explanationProvider.showExplanation(command, task, args);
      case "las.whyRule": {
        const rule = args[0] ?? (await promptForRule());
        return rule && this.explanationProvider.showExplanation(command, task, [rule]);
      }
      case "las.previewSpace":
        return this.preview.showPreview(task);
      case "las.elicit":
        this.panel.showPanel({ preserveFocus: false });
        return this.dialogue.startDialogue(task);
      case "las.clear":
        await this.server.executeCommand(command, [task]);
        this.jobStore.removeDocument(task);
        return;
      default:
        return this.server.executeCommand(command, [task, ...args]);
    }
  }

  private async startJob(command: string, args: unknown[]): Promise<void> {
    this.dialogue.endDialogue();
    await this.server.executeCommand(command, args);
    if (vscode.workspace.getConfiguration("las").get("results.openOnLearn")) {
      this.panel.showPanel({ preserveFocus: true });
    }
  }
}
