import * as vscode from "vscode";
import { Commands } from "./commands";
import { EditorDecorator } from "./decorations";
import { Dialogue } from "./dialogue";
import { JobStore } from "./jobStore";
import { ResultsPanel } from "./panel";
import { SpacePreview } from "./preview";
import { watchForTasks } from "./recognise";
import { LanguageServer } from "./server";
import { StatusBar } from "./statusBar";

let server: LanguageServer;

export function activate(context: vscode.ExtensionContext): void {
  server = new LanguageServer(context.extensionUri, (command, args) => commands.runCommand(command, args));
  const jobStore = new JobStore(server);
  const preview = new SpacePreview(server);
  const dialogue = new Dialogue(server);
  const panel = new ResultsPanel(context.extensionUri, jobStore, dialogue);
  const commands: Commands = new Commands(server, jobStore, preview, panel, dialogue);
  context.subscriptions.push(
    jobStore,
    preview,
    panel,
    dialogue,
    commands,
    new EditorDecorator(context.extensionUri, jobStore),
    new StatusBar(jobStore),
    // The extension activates in every window to inspect .lp and .txt files. The server starts only if a task is open.
    watchForTasks(() => void server.ensureStarted()),
  );
}

export function deactivate(): Promise<void> {
  return server.dispose();
}
