import * as vscode from "vscode";

const TEMPLATE = `% Background knowledge.
weekend(saturday). weekend(sunday).
day_off :- today(Day), weekend(Day).

% The hypothesis space: the literals that a learned rule may contain.
#modeh(picnic).
#modeb(1, sunny).
#modeb(1, day_off).

% Examples: an id, the inclusions, the exclusions and the context.
#pos(e1, {picnic}, {}, { today(saturday). sunny. }).
#pos(e2, {}, {picnic}, { today(sunday). }).
#pos(e3, {}, {picnic}, { today(monday). sunny. }).
`;

/** Opens an untitled document with a small, complete task. */
export async function openNewTask(): Promise<void> {
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "las", content: TEMPLATE }));
}
