import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";

const VSIX_PATH = path.join(__dirname, "../../las-analyzer.vsix");

/** Disables pop-ups that could take the focus, and all features that use the network. */
const BASE_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export interface CodeServerOptions {
  isTrusted: boolean;
  settings: Record<string, unknown>;
}

/** A code-server process on a free local port, with the packaged extension and all its state in `homeDirectory`. */
export class CodeServer {
  private constructor(
    private readonly child: ChildProcess,
    readonly url: string,
  ) {}

  static async startServer(homeDirectory: string, { isTrusted, settings }: CodeServerOptions): Promise<CodeServer> {
    fs.mkdirSync(path.join(homeDirectory, "data/User"), { recursive: true });
    fs.writeFileSync(
      path.join(homeDirectory, "data/User/settings.json"),
      JSON.stringify({ ...BASE_SETTINGS, ...settings }),
    );
    const env = {
      ...process.env,
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: homeDirectory,
      XDG_DATA_HOME: homeDirectory,
    };
    const directoryArgs = [
      "--user-data-dir",
      path.join(homeDirectory, "data"),
      "--extensions-dir",
      path.join(homeDirectory, "extensions"),
    ];
    execFileSync("code-server", [...directoryArgs, "--install-extension", VSIX_PATH], { env, stdio: "pipe" });

    const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const args = [...directoryArgs, ...flags.split(" "), ...(isTrusted ? ["--disable-workspace-trust"] : [])];
    const child = spawn("code-server", args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const url = await new Promise<string>((resolve, reject) => {
      let log = "";
      child.stdout.on("data", (chunk: Buffer) => {
        log += chunk.toString();
        const address = /listening on (http:\S+)\s/.exec(log)?.[1];
        if (address) resolve(address);
      });
      child.on("exit", () => reject(new Error(`code-server exited:\n${log}`)));
    });
    return new CodeServer(child, url);
  }

  /** Returns the ids of the `las lsp` processes in this code-server's process group. */
  listLanguageServerPids(): number[] {
    const processTable = execFileSync("ps", ["-A", "-ww", "-o", "pgid=", "-o", "pid=", "-o", "args="], {
      encoding: "utf8",
    });
    return [...processTable.matchAll(/^ *(\d+) +(\d+) .*las lsp$/gm)]
      .filter(([, processGroupId]) => Number(processGroupId) === this.child.pid)
      .map(([, , pid]) => Number(pid));
  }

  async stopServer(): Promise<void> {
    process.kill(-Number(this.child.pid), "SIGKILL");
    await once(this.child, "exit");
  }
}
