import { realpathSync } from "node:fs";
import * as vscode from "vscode";
import {
  DidChangeTextDocumentNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  DidSaveTextDocumentNotification,
  State,
  type LanguageClient,
} from "vscode-languageclient/node";
import { getErrorMessage } from "./messages";
import type { FilesParams } from "./protocol";

/** Tells the server that a document is synchronized only because `las/files` lists it. */
const INCLUDED_FILE_LANGUAGE_ID = "las-part";

/** Synchronizes the documents that `las/files` lists and that the client's document selector does not match. */
export class TaskFileSynchronizer {
  private listedPaths = new Set<string>();
  private readonly syncedDocuments = new Set<vscode.TextDocument>();
  /** The client delays some notification types, so this promise chain preserves the sending order. */
  private queue = Promise.resolve();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly client: LanguageClient) {
    const converter = client.code2ProtocolConverter;
    this.subscriptions = vscode.Disposable.from(
      client.onNotification("las/files", (files: FilesParams) => this.updateListedPaths(files)),
      client.onDidChangeState(({ oldState }) => {
        if (oldState !== State.Running) return;
        this.listedPaths.clear();
        this.syncedDocuments.clear();
      }),
      // After a change of language, the client's own `didClose` must precede this `didOpen`.
      vscode.workspace.onDidOpenTextDocument((document) => setImmediate(() => this.updateDocument(document))),
      vscode.workspace.onDidCloseTextDocument((document) => this.closeDocument(document)),
      vscode.workspace.onDidChangeTextDocument((event) => {
        const { document, contentChanges } = event;
        if (!this.syncedDocuments.has(document) || contentChanges.length === 0) return;
        const params = converter.asChangeTextDocumentParams(event, document.uri, document.version);
        this.sendNotification(DidChangeTextDocumentNotification.method, params);
      }),
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (!this.syncedDocuments.has(document)) return;
        this.sendNotification(DidSaveTextDocumentNotification.method, converter.asSaveTextDocumentParams(document));
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private updateListedPaths({ id, files }: FilesParams): void {
    this.listedPaths = new Set(files.map((uri) => resolvePath(vscode.Uri.parse(uri))));
    for (const document of vscode.workspace.textDocuments) this.updateDocument(document);
    this.sendNotification("las/filesSynced", { id });
  }

  private updateDocument(document: vscode.TextDocument): void {
    const isCandidate = !document.isClosed && document.uri.scheme === "file" && document.languageId !== "las";
    if (!isCandidate || !this.listedPaths.has(resolvePath(document.uri))) return this.closeDocument(document);
    if (this.syncedDocuments.has(document)) return;
    this.syncedDocuments.add(document);
    const { textDocument } = this.client.code2ProtocolConverter.asOpenTextDocumentParams(document);
    this.sendNotification(DidOpenTextDocumentNotification.method, {
      textDocument: { ...textDocument, languageId: INCLUDED_FILE_LANGUAGE_ID },
    });
  }

  private closeDocument(document: vscode.TextDocument): void {
    if (!this.syncedDocuments.delete(document)) return;
    const params = this.client.code2ProtocolConverter.asCloseTextDocumentParams(document);
    this.sendNotification(DidCloseTextDocumentNotification.method, params);
  }

  private sendNotification(method: string, params: unknown): void {
    this.queue = this.queue
      .then(() => this.client.sendNotification(method, params))
      .catch((error: unknown) => this.client.warn(getErrorMessage(error), undefined, false));
  }
}

/** Returns the canonical path of `uri`, with symbolic links resolved. */
function resolvePath(uri: vscode.Uri): string {
  try {
    return realpathSync.native(uri.fsPath);
  } catch {
    // The file was deleted, and its document is still open.
    return uri.fsPath;
  }
}
