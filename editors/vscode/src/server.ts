import * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  RevealOutputChannelOn,
  State,
  type ErrorHandler,
} from "vscode-languageclient/node";
import { getErrorMessage, showError } from "./messages";
import type { Notifications } from "./protocol";
import { TaskFileSynchronizer } from "./taskFiles";

const SERVER_NAME = "las-analyzer";
const MAX_RESTARTS = 4;

/** Runs the server command of a code lens or code action. */
type CommandRunner = (command: string, args: unknown[]) => Promise<unknown>;

/** The `las lsp` process. Listeners stay attached across restarts. */
export class LanguageServer {
  private client: Promise<LanguageClient | undefined> | undefined;
  private fileSynchronizer: TaskFileSynchronizer | undefined;
  private readonly log = vscode.window.createOutputChannel(SERVER_NAME, { log: true });
  private readonly notificationEmitter = new vscode.EventEmitter<{ method: string; params: unknown }>();
  private readonly stateEmitter = new vscode.EventEmitter<"running" | "stopped">();
  private readonly settingsWatcher = vscode.workspace.onDidChangeConfiguration((event) =>
    this.handleConfigurationChange(event),
  );

  readonly onDidChangeState = this.stateEmitter.event;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly runCommand: CommandRunner,
  ) {}

  /** Starts the server on the first call. If the launch fails, shows an error and resolves to `undefined`. */
  ensureStarted(): Promise<LanguageClient | undefined> {
    return (this.client ??= this.launchClient());
  }

  async restartServer(): Promise<void> {
    this.client = this.stopClient().then(() => this.launchClient());
    await this.client;
  }

  async executeCommand(command: string, args: unknown[]): Promise<unknown> {
    const client = await this.ensureStarted();
    if (!client || client.state === State.Stopped) {
      throw new Error("The server is not running. Run “LAS: Restart Server”.");
    }
    return client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
  }

  onNotification<M extends keyof Notifications>(
    method: M,
    listener: (params: Notifications[M]) => void,
  ): vscode.Disposable {
    return this.notificationEmitter.event((event) => {
      if (event.method === method) listener(event.params as Notifications[M]);
    });
  }

  async dispose(): Promise<void> {
    await this.stopClient();
    vscode.Disposable.from(this.settingsWatcher, this.notificationEmitter, this.stateEmitter, this.log).dispose();
  }

  private async handleConfigurationChange(event: vscode.ConfigurationChangeEvent): Promise<void> {
    if (!this.client || !event.affectsConfiguration("las")) return;
    if (event.affectsConfiguration("las.server.path")) return this.restartServer();
    const client = await this.client;
    await client?.sendNotification(DidChangeConfigurationNotification.type, { settings: { las: getSettings() } });
  }

  private async stopClient(): Promise<void> {
    const client = await this.client;
    this.fileSynchronizer?.dispose();
    // If the shutdown request times out, the client kills the server, so logging the error is sufficient.
    if (client?.isRunning()) await client.stop().catch((error: unknown) => this.log.warn(getErrorMessage(error)));
  }

  private async launchClient(): Promise<LanguageClient | undefined> {
    const executablePath = this.resolveExecutablePath();
    const client = this.createClient(executablePath);
    this.fileSynchronizer = new TaskFileSynchronizer(client);
    try {
      await client.start();
      return client;
    } catch (error) {
      this.log.error(getErrorMessage(error));
      void showError(`Could not run “${executablePath}”. Check the setting las.server.path.`, "Open Setting").then(
        (choice) => choice && vscode.commands.executeCommand("workbench.action.openSettings", "las.server.path"),
      );
      return undefined;
    }
  }

  /** VS Code ignores `las.server.path` from an untrusted workspace: see `restrictedConfigurations` in package.json. */
  private resolveExecutablePath(): string {
    const configuredPath = vscode.workspace.getConfiguration("las").get<string>("server.path");
    const bundledName = process.platform === "win32" ? "las.exe" : "las";
    return configuredPath || vscode.Uri.joinPath(this.extensionUri, "server", bundledName).fsPath;
  }

  private createClient(executablePath: string): LanguageClient {
    const client: LanguageClient = new NoPopupClient(
      "las",
      SERVER_NAME,
      { command: executablePath, args: ["lsp"] },
      {
        documentSelector: ["file", "untitled"].map((scheme) => ({ language: "las", scheme })),
        initializationOptions: () => ({
          drawsMarks: true,
          drawsPreview: true,
          syncsFiles: true,
          settings: getSettings(),
        }),
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: { executeCommand: (command, args) => this.runCommand(command, args) },
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue }),
          closed: () => this.handleConnectionClosed(defaultErrorHandler),
        },
      },
    );
    const defaultErrorHandler = client.createDefaultErrorHandler(MAX_RESTARTS);
    for (const method of ["las/result", "las/marks", "las/space"] satisfies (keyof Notifications)[]) {
      client.onNotification(method, (params: unknown) => this.notificationEmitter.fire({ method, params }));
    }
    client.onDidChangeState(({ oldState, newState }) => {
      if (newState === State.Running) this.stateEmitter.fire("running");
      else if (oldState === State.Running) this.stateEmitter.fire("stopped");
    });
    return client;
  }

  private async handleConnectionClosed(defaultErrorHandler: ErrorHandler): Promise<{ action: CloseAction }> {
    const { action } = await defaultErrorHandler.closed();
    const message =
      action === CloseAction.Restart
        ? `The ${SERVER_NAME} server stopped unexpectedly and was restarted.`
        : `The ${SERVER_NAME} server crashed repeatedly. Run “LAS: Restart Server” to try again.`;
    void vscode.window.showWarningMessage(message, "Show Log").then((choice) => choice && this.log.show());
    return { action };
  }
}

function getSettings(): unknown {
  return vscode.workspace.getConfiguration().get("las");
}

/** Logs the client library's errors without notifications, because a single failure would show three. */
class NoPopupClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
