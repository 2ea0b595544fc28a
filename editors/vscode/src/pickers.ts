import * as path from "node:path";
import * as vscode from "vscode";

type Hypothesis = { uri: string } | { text: string };

/** The panel's focus event reaches VS Code late, and would close a picker that a click in the panel opened. */
const KEEP_OPEN_OPTIONS = { ignoreFocusOut: true };

interface HypothesisSource extends vscode.QuickPickItem {
  readHypothesis(): Thenable<Hypothesis | undefined> | Hypothesis;
}

/** Prompts for the hypothesis to test: the selection, a file in the directory of `task`, typed rules or any file. */
export async function pickHypothesis(task: vscode.Uri): Promise<Hypothesis | undefined> {
  const sources: HypothesisSource[] = [
    ...listSelectionSources(),
    ...(await listSiblingPrograms(task)),
    { label: "$(edit) Type rules…", readHypothesis: promptForRules },
    { label: "$(folder-opened) Choose a file…", readHypothesis: pickFile },
  ];
  const source = await vscode.window.showQuickPick(sources, {
    ...KEEP_OPEN_OPTIONS,
    placeHolder: "Which rules do you want to test?",
  });
  return source?.readHypothesis();
}

export async function pickDestination(): Promise<string | undefined> {
  const destinations = [
    { label: "Add to the background", description: "at the end of the task", value: "background" },
    { label: "Save in a new file", description: "in the task's directory", value: "file" },
  ];
  return (
    await vscode.window.showQuickPick(destinations, {
      ...KEEP_OPEN_OPTIONS,
      placeHolder: "Where should the rules be saved?",
    })
  )?.value;
}

function listSelectionSources(): HypothesisSource[] {
  const editor = vscode.window.activeTextEditor;
  const text = editor?.document.getText(editor.selection).trim();
  return text ? [{ label: "$(selection) The selected rules", readHypothesis: () => ({ text }) }] : [];
}

async function listSiblingPrograms(task: vscode.Uri): Promise<HypothesisSource[]> {
  if (task.scheme !== "file") return [];
  const directory = vscode.Uri.joinPath(task, "..");
  const entries = await vscode.workspace.fs.readDirectory(directory);
  return entries
    .map(([name]) => name)
    .filter((name) => name.endsWith(".lp") && name !== path.posix.basename(task.path))
    .map((name) => ({
      label: `$(file) ${name}`,
      readHypothesis: () => ({ uri: vscode.Uri.joinPath(directory, name).toString() }),
    }));
}

async function promptForRules(): Promise<Hypothesis | undefined> {
  const text = await vscode.window.showInputBox({
    ...KEEP_OPEN_OPTIONS,
    prompt: "Rules to test",
    placeHolder: "flies(X) :- bird(X).",
  });
  return text === undefined ? undefined : { text };
}

async function pickFile(): Promise<Hypothesis | undefined> {
  const [file] = (await vscode.window.showOpenDialog({ openLabel: "Test" })) ?? [];
  return file && { uri: file.toString() };
}
