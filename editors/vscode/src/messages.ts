import * as vscode from "vscode";

/**
 * Shows `message`, which may quote a task. Notifications render `[text](command:…)` as a link, so a zero-width space is
 * inserted into `](`.
 */
export function showError(message: string, ...actions: string[]): Thenable<string | undefined> {
  return vscode.window.showErrorMessage(message.replaceAll("](", "]\u200b("), ...actions);
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
