import { createReadStream } from "node:fs";
import * as path from "node:path";
import { text as readText } from "node:stream/consumers";
import * as vscode from "vscode";

/** Other file extensions that tasks often have. editors/nvim/lua/las/recognise.lua uses the same detection rules. */
const AMBIGUOUS_EXTENSIONS = [".lp", ".txt", ".pl"];

const TASK_PATTERNS = [
  /(?:^|\n)(?:[^%\n]*\.)?[ \t]*#(?:pos|neg|mode[a-z]+|(?:brave|cautious)_ordering|constant|maxv|bias)[ \t]*\(/,
  /(?:^|\n)[ \t]*\d+[ \t]*~[^%\n]*:[-~]/,
  /^%![ \t]*(?:options|with):/m,
];

/** Sets the language of each opened document from its content, and calls `onTask` for each task. */
export function watchForTasks(onTask: () => void): vscode.Disposable {
  // A language change reopens the document. Classifying it only once preserves a language that the user selects.
  const classifiedDocuments = new WeakSet<vscode.TextDocument>();

  const inspectDocument = (document: vscode.TextDocument): void => {
    const language = classifiedDocuments.has(document) ? undefined : detectLanguageOverride(document);
    if (language) {
      classifiedDocuments.add(document);
      void vscode.languages.setTextDocumentLanguage(document, language);
    } else if (document.languageId === "las") {
      classifiedDocuments.add(document);
      onTask();
    }
  };

  // VS Code itself reports a file that cannot be read.
  const inspectTabs = (tabs: readonly vscode.Tab[]): void => void Promise.allSettled(tabs.map(detectLidarScan));

  vscode.workspace.textDocuments.forEach(inspectDocument);
  inspectTabs(vscode.window.tabGroups.activeTabGroup.tabs.filter((tab) => tab.isActive));
  return vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => inspectTabs(opened)),
    vscode.workspace.onDidOpenTextDocument(inspectDocument),
    vscode.workspace.onDidSaveTextDocument(inspectDocument),
  );
}

function detectLanguageOverride(document: vscode.TextDocument): string | undefined {
  if (document.uri.scheme !== "file") return undefined;
  if (document.languageId === "las") {
    if (!isWellLog(document)) return undefined;
    reportOtherFormat("a well log");
    return "plaintext";
  }
  if (!AMBIGUOUS_EXTENSIONS.includes(path.extname(document.fileName).toLowerCase())) return undefined;
  const content = document.getText();
  return TASK_PATTERNS.some((pattern) => pattern.test(content)) ? "las" : undefined;
}

function isWellLog(document: vscode.TextDocument): boolean {
  const lines = document.getText(new vscode.Range(0, 0, 100, 0)).split("\n");
  return /^\s*~V/i.test(lines.find((line) => !/^\s*(#|$)/.test(line)) ?? "");
}

/** A LiDAR scan is binary, so VS Code creates a tab for it but no `TextDocument`. */
async function detectLidarScan({ input }: vscode.Tab): Promise<void> {
  if (!(input instanceof vscode.TabInputText) || input.uri.scheme !== "file" || !/\.las$/i.test(input.uri.path)) return;
  const signature = await readText(createReadStream(input.uri.fsPath, { end: 3 }));
  if (signature === "LASF") reportOtherFormat("a LiDAR scan");
}

/** Reports that the file is in `format`, one of two unrelated formats that also use the extension `.las`. */
function reportOtherFormat(format: string): void {
  vscode.window.setStatusBarMessage(`las-analyzer: this is ${format}, not a learning task`, 15_000);
}
