import * as vscode from "vscode";
import type { Dialogue } from "./dialogue";
import type { JobStore } from "./jobStore";
import { buildResultsView } from "./resultsView";
import { PANEL_COMMANDS, type PanelMessage, type SourceLocation } from "./view";

/** Throttles updates: a search can report progress hundreds of times a second. */
const UPDATE_INTERVAL_MILLISECONDS = 100;
const PANEL_WIDTH_FRACTION = 0.33;

/** The extension host's side of the results panel. The page's script is in src/webview/. */
export class ResultsPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private updateTimer: NodeJS.Timeout | undefined;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly jobStore: JobStore,
    private readonly dialogue: Dialogue,
  ) {
    this.subscription = vscode.Disposable.from(
      jobStore.onDidChange(() => this.scheduleUpdate()),
      dialogue.onDidChange(() => this.postView()),
    );
  }

  get isVisible(): boolean {
    return this.panel?.visible ?? false;
  }

  showPanel({ preserveFocus }: { preserveFocus: boolean }): void {
    if (this.panel) return this.panel.reveal(undefined, preserveFocus);
    // An even split would truncate the inline rule decorations. A layout with several groups is left unchanged.
    if (vscode.window.tabGroups.all.length === 1) {
      const layout = { orientation: 0, groups: [{ size: 1 - PANEL_WIDTH_FRACTION }, { size: PANEL_WIDTH_FRACTION }] };
      void vscode.commands.executeCommand("vscode.setEditorLayout", layout);
    }
    const panel = vscode.window.createWebviewPanel(
      "las.results",
      "Results",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus },
      {
        enableScripts: true,
        enableFindWidget: true,
        localResourceRoots: [this.resolveExtensionPath("dist"), this.resolveExtensionPath("media")],
      },
    );
    panel.webview.html = this.buildPageHtml(panel.webview);
    panel.webview.onDidReceiveMessage((message: PanelMessage) => this.handleMessage(message));
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.dialogue.endDialogue();
    });
    this.panel = panel;
  }

  dispose(): void {
    clearTimeout(this.updateTimer);
    this.subscription.dispose();
    this.panel?.dispose();
  }

  private scheduleUpdate(): void {
    if (this.isVisible) this.updateTimer ??= setTimeout(() => this.postView(), UPDATE_INTERVAL_MILLISECONDS);
  }

  private postView(): void {
    clearTimeout(this.updateTimer);
    this.updateTimer = undefined;
    void this.panel?.webview.postMessage(this.dialogue.view ?? buildResultsView(this.jobStore));
    if (this.jobStore.currentJob?.result.running) this.scheduleUpdate();
  }

  private async handleMessage(message: PanelMessage): Promise<void> {
    if (message.type === "ready") this.postView();
    else if (message.type === "reveal") await revealLocation(message.location);
    else if (message.type === "dialogue") await this.dialogue.handleMessage(message);
    else if (PANEL_COMMANDS.includes(message.command)) {
      await vscode.commands.executeCommand(`las-analyzer.${message.command}`);
    }
  }

  /** The HTML contains no task content, which arrives in messages and is inserted only as text nodes. */
  private buildPageHtml(webview: vscode.Webview): string {
    const nonce = crypto.randomUUID();
    const getResourceUrl = (...path: string[]): string =>
      webview.asWebviewUri(this.resolveExtensionPath(...path)).toString();
    const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;
    return `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <title>Results</title>
          <link rel="stylesheet" nonce="${nonce}" href="${getResourceUrl("media", "panel.css")}">
        </head>
        <body><script nonce="${nonce}" src="${getResourceUrl("dist", "panel.js")}"></script></body>
      </html>`;
  }

  private resolveExtensionPath(...path: string[]): vscode.Uri {
    return vscode.Uri.joinPath(this.extensionUri, ...path);
  }
}

async function revealLocation({ uri, line }: SourceLocation): Promise<void> {
  const visibleEditor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), {
    viewColumn: visibleEditor?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(line, 0, line, 0),
  });
}
