import { expect, test } from "./harness/fixtures";

test("an example is solved with the learned rules", async ({ workbench, page }) => {
  await workbench.openWorkspace("parcels.las");
  await workbench.openTask("parcels.las");
  await workbench.learnFromLens();
  await expect(workbench.jobStatus).toContainText("Optimal");

  await workbench.moveCursor(10, 8);
  await page.keyboard.press("Control+.");
  await expect(page.locator(".action-widget .monaco-list-row.focused")).toContainText("Solve this example");
  await page.keyboard.press("Enter");
  await expect(workbench.getEditor("parcels.answers-1.txt")).toContainText("fragile by fragile :- label(");
});
