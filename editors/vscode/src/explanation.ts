import * as path from "node:path";
import * as vscode from "vscode";
import type { LanguageServer } from "./server";

const SCHEME = "las-explanation";
const OUTDATED_HEADER = "Outdated: the task has changed since.\n\n";

/** Provides the server's latest explanation as a read-only document. */
export class ExplanationProvider implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private explanationCount = 0;
  private latest: { uri: vscode.Uri; task: string; text: string; isOutdated: boolean } | undefined;
  private readonly changeEmitter = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument((event) => this.handleDocumentChange(event)),
    this.changeEmitter,
  );

  readonly onDidChange = this.changeEmitter.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  constructor(private readonly server: LanguageServer) {}

  /** Runs `command` on `task`, and shows the text of the response in the adjacent editor group. */
  async showExplanation(command: string, task: string, args: unknown[]): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(task));
    const { version } = document;
    const { text } = (await this.server.executeCommand(command, [task, ...args])) as { text: string };
    // Each explanation has a unique URI, because VS Code caches the text of a closed document.
    const name = `/${path.posix.basename(document.uri.path)} (explanation)`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path: name, query: String(++this.explanationCount) });
    this.latest = { uri, task, text, isOutdated: document.version !== version };
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }

  provideTextDocumentContent({ query }: vscode.Uri): string {
    if (this.latest?.uri.query !== query) return "Run “LAS: Explain” in the task.";
    return (this.latest.isOutdated ? OUTDATED_HEADER : "") + this.latest.text;
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.subscriptions).dispose();
  }

  private handleDocumentChange({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0 || this.latest?.task !== document.uri.toString() || this.latest.isOutdated) return;
    this.latest.isOutdated = true;
    this.changeEmitter.fire(this.latest.uri);
  }
}

/** Prompts for a rule. The default value is the selected text. */
export function promptForRule(): Thenable<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  return vscode.window.showInputBox({
    prompt: "Which rule did you expect?",
    placeHolder: "flies(X) :- bird(X).",
    value: editor?.document.getText(editor.selection).trim() ?? "",
  });
}
