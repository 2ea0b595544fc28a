import * as fs from "node:fs";
import { expect, test } from "./harness/fixtures";

const TASK = '#modeb(wet). #modeh(p).\n#include "facts.lp".\n#pos({p}, {}). #pos({wet}, {}).\n';

test("included files are synchronized, and rename updates a closed task", async ({ workbench, page }) => {
  workbench.writeFile("task.las", TASK);
  const factsPath = workbench.writeFile("facts.lp", "dry :- not wet.\n");
  const secondTaskPath = workbench.writeFile(
    "second.las",
    '#include "facts.lp". #include "extra.asp".\n#modeb(wet).\n',
  );
  const extraPath = workbench.writeFile("extra.asp", "q :- wet.\n");
  await workbench.openWorkspace();
  const prependLine = async (name: string, line: string): Promise<void> => {
    await workbench.openFile(name);
    await workbench.moveCursor(1);
    await page.keyboard.insertText(`${line}\n`);
    await expect(workbench.getEditor(name)).toContainText(line);
  };

  await test.step("Learn uses edits that were made before the task was opened", async () => {
    await prependLine("extra.asp", "r(X) :- not wet.");
    await prependLine("facts.lp", "rain. wet :- rain.");
    await workbench.openTask("task.las");
    await workbench.runCommand("LAS: Learn");
    await expect(workbench.jobStatus).toContainText("Optimal");
  });

  await test.step("rename edits the unsaved text", async () => {
    await prependLine("facts.lp", "% unsaved");
    await expect(workbench.languageStatus).toHaveText("Plain Text");
    await workbench.openFile("task.las");
    await workbench.moveCursor(1, 9);
    await page.keyboard.press("F2");
    await page.locator(".rename-box input").fill("damp");
    await page.keyboard.press("Enter");
    const readFiles = (): string[] =>
      [factsPath, secondTaskPath, extraPath].map((file) => fs.readFileSync(file, "utf8"));
    await expect
      .poll(readFiles)
      .toEqual([
        "% unsaved\nrain. damp :- rain.\ndry :- not damp.\n",
        '#include "facts.lp". #include "extra.asp".\n#modeb(damp).\n',
        "r(X) :- not damp.\nq :- damp.\n",
      ]);
  });
});

test("a file has diagnostics only while a task includes it", async ({ workbench, page }) => {
  workbench.writeFile("task.las", TASK);
  workbench.writeFile("facts.lp", "wet.\n");
  await workbench.openWorkspace();
  await workbench.openTask("task.las");
  const errors = workbench.getEditor("facts.lp").locator(".squiggly-error");
  await workbench.openFile("facts.lp");
  await workbench.moveCursor(1);
  await page.keyboard.insertText("q(X).\n");
  await expect(errors).toHaveCount(1);

  for (const errorCount of [0, 1]) {
    await workbench.openFile("task.las");
    await workbench.moveCursor(2);
    await page.keyboard.press("Control+/");
    await expect(page.locator('[id="status.problems"]')).toHaveText(new RegExp(`^\\s*${errorCount}\\s`));
  }
});
