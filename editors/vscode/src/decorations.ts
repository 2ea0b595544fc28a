import * as vscode from "vscode";
import type { JobStore } from "./jobStore";
import type { DecorationParams } from "./protocol";
import { formatCount } from "./view";

/** Shows learned rules after their mode declarations, and a coverage icon in the gutter of each example. */
export class EditorDecorator implements vscode.Disposable {
  private readonly currentTypes: DecorationTypes;
  private readonly outdatedTypes: DecorationTypes;
  private readonly appliedDecorations = new WeakMap<vscode.TextEditor, DecorationParams | undefined>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    extensionUri: vscode.Uri,
    private readonly jobStore: JobStore,
  ) {
    this.currentTypes = createDecorationTypes(extensionUri, false);
    this.outdatedTypes = createDecorationTypes(extensionUri, true);
    const decorateVisibleEditors = (): void =>
      vscode.window.visibleTextEditors.forEach((editor) => this.decorateEditor(editor));
    this.subscriptions = vscode.Disposable.from(
      jobStore.onDidChangeDecorations(decorateVisibleEditors),
      vscode.window.onDidChangeVisibleTextEditors(decorateVisibleEditors),
      ...Object.values(this.currentTypes),
      ...Object.values(this.outdatedTypes),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private decorateEditor(editor: vscode.TextEditor): void {
    const { document } = editor;
    const decorations = this.jobStore.getDecorations(document.uri.toString());
    if (decorations === this.appliedDecorations.get(editor)) return;
    // Until `las/marks` arrives for `document.version`, VS Code shifts the existing decorations itself.
    if (decorations && decorations.version !== document.version) return;
    this.appliedDecorations.set(editor, decorations);

    const activeTypes = decorations?.outdated ? this.outdatedTypes : this.currentTypes;
    for (const types of [this.currentTypes, this.outdatedTypes]) {
      const active = types === activeTypes ? decorations : undefined;
      editor.setDecorations(types.rules, active ? buildRuleDecorations(document, active) : []);
      editor.setDecorations(types.covered, active?.covered.map(getLineStart) ?? []);
      editor.setDecorations(types.uncovered, active?.uncovered.map(({ line }) => getLineStart(line)) ?? []);
      editor.setDecorations(
        types.penalty,
        active?.uncovered.map((example) => buildPenaltyDecoration(document, example)) ?? [],
      );
    }
  }
}

type DecorationTypes = Record<"rules" | "covered" | "uncovered" | "penalty", vscode.TextEditorDecorationType>;

function createDecorationTypes(extensionUri: vscode.Uri, isOutdated: boolean): DecorationTypes {
  const getColor = (id: string): vscode.ThemeColor =>
    new vscode.ThemeColor(isOutdated ? "editorCodeLens.foreground" : id);
  const getGutterOptions = (icon: string): vscode.DecorationRenderOptions => ({
    gutterIconPath: vscode.Uri.joinPath(extensionUri, "media", `${icon}${isOutdated ? "-outdated" : ""}.svg`),
    gutterIconSize: "contain",
  });
  const createType = vscode.window.createTextEditorDecorationType;
  return {
    rules: createType({
      after: {
        margin: "0 0 0 2ch",
        color: getColor("las.learnedRuleForeground"),
        backgroundColor: isOutdated ? undefined : new vscode.ThemeColor("las.learnedRuleBackground"),
      },
    }),
    covered: createType(getGutterOptions("covered")),
    uncovered: createType(getGutterOptions("uncovered")),
    penalty: createType({
      after: { margin: "0 0 0 2ch", fontStyle: "italic", color: getColor("editorError.foreground") },
    }),
  };
}

/** A decoration cannot add lines, so the rules of a declaration are joined on one line and listed in its hover. */
function buildRuleDecorations(
  document: vscode.TextDocument,
  decorations: DecorationParams,
): vscode.DecorationOptions[] {
  const rulesByLine = new Map<number, string[]>();
  for (const { endLine, text } of decorations.rules) {
    rulesByLine.set(endLine, [...(rulesByLine.get(endLine) ?? []), text]);
  }

  return [...rulesByLine].map(([line, rules]) => {
    const labels = [decorations.outdated && "outdated", rules.length > 1 && formatCount(rules.length, "rule")].filter(
      Boolean,
    );
    const prefix = labels.length > 0 ? `${labels.join(", ")}: ` : "";
    return {
      range: getLineEnd(document, line),
      // An indented code block, unlike a fenced one, has no terminator that a string in a rule could contain.
      hoverMessage: new vscode.MarkdownString(rules.join("\n").replace(/^/gm, "    ")),
      renderOptions: { after: { contentText: ` ⇒ ${prefix}${rules.join("  ")} `.replaceAll(" ", "\u00a0") } },
    };
  });
}

function buildPenaltyDecoration(
  document: vscode.TextDocument,
  example: DecorationParams["uncovered"][number],
): vscode.DecorationOptions {
  const contentText = example.penalty === null ? "uncovered" : `uncovered, penalty ${example.penalty}`;
  return { range: getLineEnd(document, example.line), renderOptions: { after: { contentText } } };
}

function getLineStart(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

function getLineEnd(document: vscode.TextDocument, line: number): vscode.Range {
  const { end } = document.lineAt(line).range;
  return new vscode.Range(end, end);
}
