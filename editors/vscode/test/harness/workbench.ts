import * as fs from "node:fs";
import * as path from "node:path";
import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";

export const REPOSITORY_ROOT = path.join(__dirname, "../../../..");

/** The timeout of a single attempt in a retried step. */
export const ATTEMPT_OPTIONS = { timeout: 5000 };

/** The page object for VS Code: user actions and locators. */
export class Workbench {
  constructor(
    readonly page: Page,
    private readonly url: string,
    readonly directory: string,
  ) {
    fs.mkdirSync(directory);
  }

  /** Opens a workspace with copies of `files`, each a name in editors/testdata or an absolute path. */
  async openWorkspace(...files: string[]): Promise<void> {
    for (const file of files) {
      this.writeFile(path.basename(file), fs.readFileSync(path.resolve(REPOSITORY_ROOT, "editors/testdata", file)));
    }
    await this.page.goto(`${this.url}?folder=${encodeURIComponent(this.directory)}`);
  }

  writeFile(name: string, content: string | Buffer): string {
    const file = path.join(this.directory, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content, { mode: 0o755 });
    return file;
  }

  async openFile(name: string): Promise<void> {
    await this.page.locator(".explorer-folders-view").getByRole("treeitem", { name, exact: true }).dblclick();
    await expect(this.page.locator(".editor-group-container.active .tab.active")).toContainText(name);
  }

  /** Opens the task `name` and waits for its rule count, after which the code lenses no longer move. */
  async openTask(name: string): Promise<void> {
    await this.openFile(name);
    await expect(this.getCodeLens(/Learn · .*\d rules?/)).toBeVisible();
  }

  /** Runs the command `title` from the palette. */
  async runCommand(title: string): Promise<void> {
    // Retried: the palette lists only the commands enabled when it opens, and the extension may not be active yet.
    await expect(async () => {
      await this.page.keyboard.press("F1");
      await this.quickInput.getByRole("textbox").fill(`>${title}`, ATTEMPT_OPTIONS);
      await this.getQuickPickItem(title).click(ATTEMPT_OPTIONS);
    }).toPass();
  }

  /** Clicks the Learn code lens. Retried, because the click is lost if VS Code redraws the lens at the same time. */
  async learnFromLens(): Promise<void> {
    await expect(async () => {
      await this.getCodeLens("Learn ·").click(ATTEMPT_OPTIONS);
      await expect(this.page.getByRole("tab", { name: "Results" })).toBeVisible(ATTEMPT_OPTIONS);
    }).toPass();
  }

  /** Returns the item of the open quick pick that contains `label`. */
  getQuickPickItem(label: string): Locator {
    return this.quickInput.locator(".label-name").filter({ hasText: label }).first();
  }

  async moveCursor(line: number, column = 1): Promise<void> {
    // Retried: key events from the panel reach VS Code asynchronously.
    await expect(async () => {
      await this.page.keyboard.press("Control+1");
      await expect(this.page.locator(".editor-group-container").first().locator(".monaco-editor.focused")).toBeVisible(
        ATTEMPT_OPTIONS,
      );
    }).toPass();
    await this.page.keyboard.press("Control+g");
    await this.quickInput.getByRole("textbox").fill(`:${line}:${column}`);
    await expect(this.quickInput).toContainText(`line ${line}`);
    await this.page.keyboard.press("Enter");
    await expect(this.cursorStatus).toContainText(`Ln ${line}, Col ${column}`);
  }

  /** Returns the editor whose URI contains `name` and has no query. */
  getEditor(name: string): Locator {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri*="${name}"]:not([data-uri*="?"])`);
  }

  get preview(): Locator {
    return this.page.locator('.editor-instance .monaco-editor[data-uri^="las-space:"]');
  }

  getCodeLens(title: string | RegExp): Locator {
    return this.page.locator(".codelens-decoration").getByText(title).first();
  }

  /** Returns the names of the gutter icons, top to bottom, such as "covered" and "uncovered-outdated". */
  readGutterIcons(): Promise<string[]> {
    return this.page
      .locator(".glyph-margin-widgets > div")
      .evaluateAll((glyphs) =>
        glyphs
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .flatMap((glyph) => /([a-z-]+)\.svg/.exec(getComputedStyle(glyph).backgroundImage)?.[1] ?? []),
      );
  }

  /** Returns the text of the end-of-line decorations, top to bottom. */
  readInlineDecorations(): Promise<string[]> {
    return this.page.locator('.view-line span[class*="TextEditorDecorationType"]').evaluateAll((spans) =>
      spans
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((span) => getComputedStyle(span, "::after").content)
        .filter((content) => content.startsWith('"'))
        .map((content) => (JSON.parse(content) as string).replaceAll("\u00a0", " ").trim()),
    );
  }

  get panel(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  get jobStatus(): Locator {
    return this.page.locator('[id="las-analyzer.las-analyzer.job"]');
  }

  get languageStatus(): Locator {
    return this.page.locator('[id="status.editor.mode"]');
  }

  get cursorStatus(): Locator {
    return this.page.locator('[id="status.editor.selection"]');
  }

  get statusBar(): Locator {
    return this.page.locator('[id="workbench.parts.statusbar"]');
  }

  get notifications(): Locator {
    return this.page.locator(".notifications-toasts");
  }

  private get quickInput(): Locator {
    return this.page.locator(".quick-input-widget");
  }
}
