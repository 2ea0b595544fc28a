import { expect, test } from "./harness/fixtures";

test("a quick fix makes an unsatisfiable task satisfiable", async ({ workbench, page }) => {
  const taskEditor = workbench.getEditor("family.las");
  const explanation = page.locator('.editor-instance .monaco-editor[data-uri^="las-explanation:"]');
  workbench.writeFile(".vscode/settings.json", JSON.stringify({ "las.live": "save" }));
  await workbench.openWorkspace("family.las", "stalls.las");
  await workbench.openTask("family.las");

  await test.step("the unsatisfiable example is reported and explained", async () => {
    await workbench.runCommand("LAS: Learn");
    await expect(workbench.jobStatus).toContainText(/no solution/i);
    await workbench.moveCursor(5, 3);
    await workbench.runCommand("LAS: Explain");
    await expect(explanation).toContainText("No solution: no hypothesis covers `ann`.");
    await expect(explanation).toContainText("Set `#maxv(2).` (score 2)");
    await workbench.runCommand("View: Close Editors in Other Groups");
  });

  await test.step("the quick fix applies, and saving relearns the task", async () => {
    await workbench.moveCursor(5, 3);
    await page.keyboard.press("Control+.");
    await expect(page.locator(".action-widget .monaco-list-row.focused")).toContainText("#maxv(2).");
    await page.keyboard.press("Enter");
    await expect(taskEditor).toContainText("#maxv(2).");
    await page.keyboard.press("Control+s");
    await expect(workbench.jobStatus).toContainText("Optimal · score 2");
    await expect.poll(() => workbench.readGutterIcons()).toEqual(["covered", "covered"]);
  });

  await test.step("a rule outside the hypothesis space is explained", async () => {
    await workbench.runCommand("LAS: Why Not This Rule?");
    await page.getByPlaceholder("flies(X) :- bird(X).").fill("parent(X) :- child(Y,X), child(X,Y).");
    await page.keyboard.press("Enter");
    await expect(explanation).toContainText("Not in the space");
    await workbench.moveCursor(4);
    await page.keyboard.press("Enter");
    await expect(explanation).toContainText("Outdated");
  });

  await test.step("the same workflow succeeds in the FastLAS dialect", async () => {
    await workbench.runCommand("View: Close Editors in Other Groups");
    await workbench.openFile("stalls.las");
    await expect(workbench.getCodeLens("FastLAS dialect")).toBeVisible();
    await workbench.runCommand("LAS: Learn");
    await expect(workbench.jobStatus).toContainText(/no solution/i);
    await workbench.moveCursor(9, 3);
    await workbench.runCommand("LAS: Explain");
    await expect(explanation).toContainText("Add `#modeb(not empty(var(stall))).` (score 3)");
    await workbench.runCommand("View: Close Editors in Other Groups");
    await workbench.moveCursor(9, 3);
    await page.keyboard.press("Control+.");
    await expect(page.locator(".action-widget .monaco-list-row.focused")).toContainText("not empty");
    await page.keyboard.press("Enter");
    await expect(workbench.getEditor("stalls.las")).toContainText("#modeb(not empty(var(stall))).");
    await page.keyboard.press("Control+s");
    await expect(workbench.jobStatus).toContainText("Optimal · score 3");
  });
});
