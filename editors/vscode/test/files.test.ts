import * as fs from "node:fs";
import * as path from "node:path";
import { expect, test } from "./harness/fixtures";

test("tasks are distinguished from other files, and the task template is learnable", async ({
  workbench,
  codeServer,
  homeDirectory,
}) => {
  await workbench.openWorkspace("plain.lp", "well.las", "scan.las", "task.lp", "listed.txt");

  await workbench.openFile("well.las");
  await expect(workbench.statusBar).toContainText("this is a well log");
  await expect(workbench.languageStatus).toHaveText("Plain Text");
  await workbench.openFile("scan.las");
  await expect(workbench.statusBar).toContainText("this is a LiDAR scan");
  await workbench.openFile("plain.lp");
  expect(codeServer.listLanguageServerPids()).toEqual([]);

  for (const name of ["task.lp", "listed.txt"]) {
    await workbench.openTask(name);
    await expect(workbench.languageStatus).toHaveText("LAS");
  }
  await workbench.openFile("plain.lp");
  await expect(workbench.languageStatus).toHaveText("Plain Text");

  await workbench.runCommand("LAS: New Task");
  await expect(workbench.getEditor("Untitled")).toContainText("#modeh(picnic).");
  await workbench.runCommand("LAS: Learn");
  await expect(workbench.jobStatus).toHaveText("Optimal · score 3");

  await test.step("the installed package contains the licenses of its dependencies", () => {
    const [name = ""] = fs
      .readdirSync(path.join(homeDirectory, "extensions"))
      .filter((it) => it.startsWith("las-analyzer."));
    const licenses = fs.readFileSync(path.join(homeDirectory, "extensions", name, "LICENSE-THIRD-PARTY"), "utf8");
    expect(licenses).toMatch(/^clingo-sys .*clasp\/LICENSE$/m);
    expect(licenses).toMatch(/^vscode-languageclient .*: License/im);
  });
});

test.describe("an untrusted workspace", () => {
  test.use({ isTrusted: false });

  test("cannot set the server executable", async ({ workbench }) => {
    const markerFile = path.join(workbench.directory, "ran");
    const executablePath = workbench.writeFile("program", `#!/bin/sh\ntouch "${markerFile}"\n`);
    workbench.writeFile(
      ".vscode/settings.json",
      JSON.stringify({ "las.server.path": executablePath, "las.learner": "ilasp" }),
    );
    await workbench.openWorkspace("parcels.las");
    await workbench.openTask("parcels.las");
    await expect(workbench.statusBar).toContainText("Restricted Mode");
    await workbench.runCommand("LAS: Learn");
    await expect(workbench.jobStatus).toContainText("Optimal");
    expect(fs.existsSync(markerFile)).toBe(false);
  });
});

test("a trusted workspace can set the server executable, and an invalid path is reported once", async ({
  workbench,
}) => {
  workbench.writeFile(".vscode/settings.json", JSON.stringify({ "las.server.path": "/no/such/las" }));
  await workbench.openWorkspace("parcels.las");
  await workbench.openFile("parcels.las");
  await expect(workbench.notifications.getByRole("dialog")).toHaveText([/Could not run “\/no\/such\/las”/]);
  // Highlighting needs no server. mtk1 is the color of plain text.
  await expect(workbench.getEditor("parcels.las").getByText("#modeh")).toHaveClass(/mtk(?!1\b)/);
});
