import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Locator } from "@playwright/test";
import { expect, test } from "./harness/fixtures";
import { REPOSITORY_ROOT } from "./harness/workbench";

const LAS_EXECUTABLE = path.join(REPOSITORY_ROOT, "editors/vscode/server/las");

test("a preference elicitation dialogue", async ({ workbench, page }) => {
  const { panel } = workbench;
  const taskEditor = workbench.getEditor("picnic.las");
  const file = path.join(workbench.directory, "picnic.las");
  const getButton = (name: string): Locator => panel.getByRole("button", { name, exact: true });
  await workbench.openWorkspace("picnic.las");
  await workbench.openTask("picnic.las");
  await workbench.runCommand("Ask for My Preferences");

  await test.step("a choice is an edit, which undo reverts", async () => {
    await expect(panel.locator(".card")).toHaveCount(3);
    await expect(panel.locator(".card mark").first()).toBeVisible();
    await expect(panel.locator(".card .picture")).toHaveCount(3);
    await getButton("Choose").nth(1).click();
    await expect(taskEditor).toContainText("#brave_ordering(answer1a@3");
    await workbench.moveCursor(1);
    await page.keyboard.press("Control+z");
    await expect(taskEditor).not.toContainText("#brave_ordering");
    await expect(panel.locator("#prompt")).toContainText("Question 1");
  });

  await test.step("an infeasible edit reports the violated constraint", async () => {
    await getButton("Improve one instead").click();
    await panel.getByLabel("pack(soup)").check();
    await panel.getByLabel("pack(ice)").check();
    await getButton("This is better").click();
    await expect(panel.getByRole("alert")).toContainText("breaks `:- pack(soup), pack(ice).` (line 3)");
  });

  await test.step("an edit that changes no feature leads to a critique", async () => {
    for (const checkbox of await panel.getByRole("checkbox").all()) {
      await checkbox.setChecked((await checkbox.getAttribute("checked")) !== null);
    }
    await panel.getByLabel("pack(cake)").click();
    await getButton("This is better").click();
    await expect(panel.locator("h1")).toHaveText("What makes the first one better?");
    await panel.getByRole("button", { name: "pack(cake)" }).click();
    await expect(taskEditor).toContainText("critique(1)");
    await expect(panel.locator("#weights")).toContainText("pack(cake)");
  });

  await test.step("the resulting task has no diagnostics, and gives the same weights", async () => {
    const displayedRules = await panel.locator("#weights code").allTextContents();
    await getButton("Done").click();
    await expect(panel.locator("#rules")).toContainText("pack(cake)");
    await workbench.moveCursor(1);
    await page.keyboard.press("Control+s");
    await expect.poll(() => fs.readFileSync(file, "utf8")).toContain("critique(1)");
    const runLas = (...args: string[]): unknown =>
      JSON.parse(execFileSync(LAS_EXECUTABLE, [...args, file, "--json"]).toString());
    expect(runLas("check")).toMatchObject({ diagnostics: [] });
    expect(runLas("learn", "--weights")).toMatchObject({ rules: displayedRules.map((text) => ({ text })) });
  });
});
