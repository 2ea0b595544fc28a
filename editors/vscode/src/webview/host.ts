import type { PanelMessage } from "../view";

const host = acquireVsCodeApi();

export function sendMessage(message: PanelMessage): void {
  host.postMessage(message);
}
