import * as vscode from "vscode";
import type { JobState, JobStore } from "./jobStore";
import type { JobResult } from "./protocol";
import { formatStatus } from "./view";

const STATUS_ICONS: Record<Exclude<JobResult["status"], "running">, string> = {
  optimal: "pass",
  unsatisfiable: "circle-slash",
  stopped: "debug-pause",
  tested: "beaker",
  error: "error",
};

/** Publishes the current job's state to the status bar and to the context keys of the editor title buttons. */
export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("job", vscode.StatusBarAlignment.Right, 200);
  private readonly subscription: vscode.Disposable;

  constructor(private readonly jobStore: JobStore) {
    this.item.name = "Learning";
    this.subscription = jobStore.onDidChange(() => this.updateItem());
    this.updateItem();
  }

  dispose(): void {
    this.subscription.dispose();
    this.item.dispose();
  }

  private updateItem(): void {
    const job = this.jobStore.currentJob;
    const isRunning = job?.result.running ?? false;
    void vscode.commands.executeCommand("setContext", "las.running", isRunning);
    void vscode.commands.executeCommand("setContext", "las.hasRules", !isRunning && Boolean(job?.result.rules.length));

    const language = vscode.window.activeTextEditor?.document.languageId;
    const isTaskActive = language === undefined ? job !== undefined : language === "las";
    if (!isTaskActive && !isRunning) return this.item.hide();
    Object.assign(this.item, getItemProperties(job));
    this.item.show();
  }
}

function getItemProperties(job: JobState | undefined): Pick<vscode.StatusBarItem, "text" | "tooltip" | "command"> {
  if (!job) return { text: "$(play) Learn", tooltip: "Learn this task", command: "las-analyzer.learn" };
  const { result, isOutdated } = job;
  // The server's work-done progress already shows the score and the lower bound in the status bar.
  if (result.status === "running") {
    return { text: "$(debug-stop) Cancel", tooltip: "Stop, keeping the best rules", command: "las-analyzer.cancel" };
  }
  const parts = [
    `$(${STATUS_ICONS[result.status]}) ${formatStatus(result)}`,
    result.score !== null && `score ${result.score}`,
    result.status === "stopped" && Boolean(result.lower_bound) && `bound ${result.lower_bound}`,
    result.uncovered.length > 0 && `${result.uncovered.length} uncovered`,
    isOutdated && "outdated",
  ];
  return { text: parts.filter(Boolean).join(" · "), tooltip: "Show the results", command: "las-analyzer.showResults" };
}
