import * as path from "node:path";
import * as vscode from "vscode";
import type { SpaceListing } from "./protocol";
import type { LanguageServer } from "./server";

const SCHEME = "las-space";

/**
 * Provides the hypothesis space as a read-only document, so that the editor handles search, folding and long listings.
 */
export class SpacePreview implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** The listing of each open preview, by task URI. */
  private readonly listings = new Map<string, string>();
  private readonly changeEmitter = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;

  readonly onDidChange = this.changeEmitter.event;

  constructor(private readonly server: LanguageServer) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      server.onNotification("las/space", (listing) => this.updateListing(listing)),
      server.onDidChangeState((state) => state === "running" && this.renewSubscriptions()),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.length > 0 && this.unsubscribeClosedPreviews()),
      this.changeEmitter,
    );
  }

  async showPreview(task: string): Promise<void> {
    await this.subscribeToTask(task);
    await vscode.window.showTextDocument(getPreviewUri(task), {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  async provideTextDocumentContent({ query: task }: vscode.Uri): Promise<string | undefined> {
    // After a window reload, VS Code may restore the preview's tab before it opens `task`.
    if (!this.listings.has(task)) {
      await vscode.workspace.openTextDocument(vscode.Uri.parse(task));
      await this.subscribeToTask(task);
    }
    return this.listings.get(task);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async subscribeToTask(task: string): Promise<void> {
    this.updateListing((await this.server.executeCommand("las.previewSpace", [task])) as SpaceListing);
  }

  private updateListing({ uri, text }: SpaceListing): void {
    this.listings.set(uri, text);
    this.changeEmitter.fire(getPreviewUri(uri));
  }

  private renewSubscriptions(): void {
    void Promise.allSettled([...this.listings.keys()].map((task) => this.subscribeToTask(task)));
  }

  private unsubscribeClosedPreviews(): void {
    const previewedTasks = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .flatMap(({ input }) =>
        input instanceof vscode.TabInputText && input.uri.scheme === SCHEME ? input.uri.query : [],
      );
    const closedTasks = [...this.listings.keys()].filter((task) => !previewedTasks.includes(task));
    closedTasks.forEach((task) => this.listings.delete(task));
    // The request fails if the task is already closed, in which case the server has ended the preview.
    void Promise.allSettled(closedTasks.map((task) => this.server.executeCommand("las.closePreview", [task])));
  }
}

function getPreviewUri(task: string): vscode.Uri {
  const { name } = path.posix.parse(vscode.Uri.parse(task).path);
  return vscode.Uri.from({ scheme: SCHEME, path: `${name}.space.las`, query: task });
}
