import { expect, test } from "./harness/fixtures";
import { ATTEMPT_OPTIONS } from "./harness/workbench";

const HTML_PAYLOAD = "<img src=x onerror=alert(1)>";
const EXPECTED_RULE = `fragile :- label("${HTML_PAYLOAD}"), not boxed.`;

test("a task is corrected, previewed, learned, tested and its rules accepted", async ({ workbench, page }) => {
  const { panel } = workbench;
  const taskEditor = workbench.getEditor("parcels.las");
  await workbench.openWorkspace("parcels.las", "guess.lp");
  await workbench.openTask("parcels.las");

  await test.step("a quick fix resolves a diagnostic", async () => {
    await workbench.moveCursor(2, 14);
    await page.keyboard.press("Delete");
    await expect(taskEditor).toContainText("boxed :- packng(box).");
    await expect(taskEditor.locator(".squiggly-warning").first()).toBeAttached();
    await taskEditor.locator(".lightBulbWidget, [class*=codicon-gutter-lightbulb]").first().waitFor();
    // On a busy machine, the first request after an edit can end in "No code actions available".
    await expect(async () => {
      await page.keyboard.press("Escape");
      await page.keyboard.press("Control+.");
      await expect(page.locator(".action-widget .monaco-list-row.focused")).toContainText("packing", ATTEMPT_OPTIONS);
    }).toPass();
    await page.keyboard.press("Enter");
    await expect(taskEditor).toContainText("boxed :- packing(box).");
    await expect(taskEditor.locator(".squiggly-warning")).toHaveCount(0);
  });

  await test.step("the hover shows HTML in a rule as text", async () => {
    await workbench.moveCursor(5, 3);
    // The hover includes sample rules only after the hypothesis space has been recounted.
    await expect(async () => {
      await page.keyboard.press("Escape");
      await workbench.runCommand("Show or Focus Hover");
      await expect(taskEditor.locator(".monaco-hover:visible")).toContainText(HTML_PAYLOAD, ATTEMPT_OPTIONS);
    }).toPass();
    await expect(page.locator(".monaco-hover img")).toHaveCount(0);
    await page.keyboard.press("Escape");
  });

  await test.step("the preview opens from the editor title and updates after edits", async () => {
    await page.getByRole("button", { name: "Preview Hypothesis Space" }).click();
    await expect(workbench.preview).toContainText(`3 ~ ${EXPECTED_RULE}`);
    await workbench.moveCursor(8, 23);
    await page.keyboard.press("Backspace");
    await expect(workbench.preview).toContainText('label("plai")');
    await page.keyboard.press("Control+z");
    await expect(workbench.preview).toContainText('label("plain")');
    await workbench.runCommand("View: Close Editors in Other Groups");
  });

  await test.step("the code lens starts learning", async () => {
    await workbench.learnFromLens();
    await expect(workbench.jobStatus).toHaveText("Optimal · score 4 · 1 uncovered");
    await expect.poll(() => workbench.readGutterIcons()).toEqual(["covered", "covered", "covered", "uncovered"]);
    await expect.poll(() => workbench.readInlineDecorations()).toEqual([`⇒ ${EXPECTED_RULE}`, "uncovered, penalty 1"]);

    await expect(panel.getByRole("heading", { level: 1 })).toHaveText("Optimal");
    await expect(panel.locator("#score")).toHaveText("4 score=3 length+1 penalty");
    await expect(panel.locator("#rules li")).toHaveText([`${EXPECTED_RULE}cost 3`]);
    await expect(panel.getByRole("img", { name: "Best score 4 and lower bound 4 over time" })).toBeVisible();
    await expect(panel.locator("img")).toHaveCount(0);
  });

  await test.step("an edit marks the decorations outdated and updates the panel's links", async () => {
    await workbench.moveCursor(3);
    await page.keyboard.press("Enter");
    await expect
      .poll(() => workbench.readGutterIcons())
      .toEqual(["covered-outdated", "covered-outdated", "covered-outdated", "uncovered-outdated"]);
    await expect(workbench.jobStatus).toContainText("outdated");
    await expect(panel.getByRole("heading", { level: 1 })).toContainText("outdated");
    await panel.getByRole("button", { name: "anvil line 14" }).press("Enter");
    await expect(workbench.cursorStatus).toContainText("Ln 14,");
  });

  await test.step("testing a hypothesis by keyboard shortcut shows the differences", async () => {
    await workbench.moveCursor(1);
    await page.keyboard.press("Alt+l");
    await page.keyboard.press("t");
    await workbench.getQuickPickItem("guess.lp").click();
    await expect(workbench.jobStatus).toHaveText("Tested · score 7 · 1 uncovered");
    await expect.poll(() => workbench.readGutterIcons()).toEqual(["covered", "covered", "uncovered", "covered"]);
    await expect(panel.locator("#changes li")).toHaveText([
      "Score 4 → 7",
      `−${EXPECTED_RULE}`,
      "+fragile :- not boxed.",
      "No longer uncovered: anvil",
      "Newly uncovered: book",
    ]);
  });

  await test.step("the panel's buttons learn and accept rules", async () => {
    await panel.getByRole("button", { name: "Learn" }).click();
    await expect(workbench.jobStatus).toContainText("Optimal");
    await panel.getByRole("button", { name: "Accept" }).click();
    await workbench.getQuickPickItem("Add to the background").click();
    await expect(taskEditor).toContainText(EXPECTED_RULE);
  });
});

test("a long job is cancelled, and a crashed server is restarted", async ({ workbench, page, codeServer }) => {
  await workbench.openWorkspace("endless.las", "wide.las");
  await workbench.openTask("endless.las");
  await workbench.runCommand("LAS: Learn");
  await expect(workbench.statusBar).toContainText("Learning");
  await expect(workbench.jobStatus).toHaveText("Cancel");
  await expect(workbench.panel.getByRole("heading", { level: 1 })).toHaveText("Learning");
  await page.locator(".editor-actions").getByRole("button", { name: "Cancel" }).click();
  await expect(workbench.jobStatus).toContainText("Stopped");

  codeServer.listLanguageServerPids().forEach((pid) => process.kill(pid, "SIGKILL"));
  await expect(workbench.notifications).toContainText("stopped unexpectedly and was restarted");

  await test.step("the new server previews 100,000 rules", async () => {
    await workbench.moveCursor(1);
    await workbench.openTask("wide.las");
    await workbench.runCommand("LAS: Preview Hypothesis Space");
    await workbench.preview.getByText("~").first().click();
    await page.keyboard.press("Control+End");
    await expect(workbench.cursorStatus).toContainText(/Ln 1\d{5},/);
  });
});
