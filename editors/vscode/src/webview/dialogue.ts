import type { Configuration, ElicitationQuestion, ElicitationReply } from "../protocol";
import type { DialogueMessage, DialogueView } from "../view";
import { createHtml, type ChildContent } from "./dom";
import { sendMessage } from "./host";

const QUESTION_TITLES: Record<ElicitationQuestion["ask"], string> = {
  choice: "Which is best?",
  improvement: "What would make this better?",
  critique: "What makes the first one better?",
};

/** The number of `.symbolN` color classes in panel.css. */
const SYMBOL_COLOR_COUNT = 6;

/**
 * The section renderers of a dialogue, by element id. The error has its own section, so that a rejected reply preserves
 * the input in the question's form.
 */
export const DIALOGUE_SECTIONS: Record<string, (view: DialogueView) => ChildContent[]> = {
  prompt: renderPrompt,
  error: renderError,
  question: renderQuestion,
  weights: renderWeights,
};

function renderPrompt({ questionKind, question, isBusy }: DialogueView): ChildContent[] {
  return [
    createHtml("h1", { "aria-busy": String(isBusy) }, question ? QUESTION_TITLES[question.ask] : "Preferences"),
    question &&
      createHtml(
        "p",
        { class: "muted" },
        question.ask === "critique" ? "No weights explain your answers so far." : `Question ${question.number}`,
        " · Each answer is an edit of the task, which Undo reverts.",
      ),
    createHtml(
      "p",
      { class: "controls" },
      createStepButton("Done", "primary", { step: "done" }),
      createStepButton(questionKind === "choice" ? "Improve one instead" : "Choose instead", "secondary", {
        step: "switch",
      }),
      question?.ask === "critique" && createStepButton("Skip", "secondary", { step: "skip" }),
    ),
  ];
}

function renderError({ errorMessage }: DialogueView): ChildContent[] {
  return [errorMessage !== null && createHtml("p", { class: "cause", role: "alert" }, errorMessage)];
}

function renderQuestion({ question }: DialogueView): ChildContent[] {
  if (!question) return [];
  const { ask, configurations } = question;
  const cards = configurations.map((configuration, index) => {
    const titles = ask === "critique" ? ["Better", "Worse"] : ["Recommended"];
    return createHtml(
      "div",
      { class: "card" },
      createHtml("h2", {}, titles[index] ?? `Option ${index + 1}`),
      renderPicture(configuration, configurations),
      renderAtomList(configuration, configurations),
      ask === "choice" && createReplyButton("Choose", "primary", { choose: index + 1 }),
    );
  });
  return [
    createHtml("div", { class: "cards" }, ...cards),
    ...(ask === "improvement" ? renderImprovementForm(question) : []),
    ...(ask === "critique" ? renderCritiqueForm(question) : []),
  ];
}

function renderWeights({ question }: DialogueView): ChildContent[] {
  if (!question?.rules.length) return [];
  const rules = question.rules.map((rule) => createHtml("li", {}, createHtml("code", {}, rule)));
  return [createHtml("h2", {}, "Weights so far"), createHtml("ul", {}, ...rules)];
}

function renderAtomList({ atoms, notes }: Configuration, configurations: Configuration[]): HTMLElement {
  const renderItem = (text: string): HTMLElement => {
    const isShared = configurations.every((other) => other.atoms.includes(text) || other.notes.includes(text));
    return createHtml(
      "li",
      {},
      isShared ? createHtml("code", {}, text) : createHtml("mark", {}, createHtml("code", {}, text)),
    );
  };
  return createHtml("ul", {}, ...[...atoms, ...notes].map(renderItem));
}

function renderPicture({ picture }: Configuration, configurations: Configuration[]): ChildContent {
  if (!picture) return null;
  const symbols = [...new Set(configurations.flatMap((other) => other.picture?.flat() ?? []))].filter(Boolean).sort();
  const rows = picture.map((row, y) => {
    const cells = row.map((symbol, x) => {
      const isDifferent = symbol !== "" && configurations.some((other) => other.picture?.[y]?.[x] !== symbol);
      const classes = [symbol && `symbol${symbols.indexOf(symbol) % SYMBOL_COLOR_COUNT}`, isDifferent && "differs"];
      return createHtml("td", { class: classes.filter(Boolean).join(" "), title: symbol }, symbol.slice(0, 2));
    });
    return createHtml("tr", {}, ...cells);
  });
  return createHtml("table", { class: "picture" }, ...rows);
}

function renderImprovementForm({ atoms, features, configurations }: ElicitationQuestion): ChildContent[] {
  const checkboxes = atoms.map((atom) => {
    const checkbox = createHtml("input", { type: "checkbox", value: atom });
    checkbox.defaultChecked = configurations[0]?.atoms.includes(atom) ?? false;
    return checkbox;
  });
  const labels = checkboxes.map((checkbox) =>
    createHtml("label", {}, checkbox, createHtml("code", {}, checkbox.value)),
  );
  const buildEditReply = (): ElicitationReply => {
    const toggled = checkboxes.filter((checkbox) => checkbox.checked !== checkbox.defaultChecked);
    return {
      edit: toggled.map((checkbox) => (checkbox.checked ? checkbox.value : `not ${checkbox.value}`)).join(", "),
    };
  };
  const featureSelect = createHtml(
    "select",
    { "aria-label": "Feature" },
    ...features.map((it) => createHtml("option", {}, it)),
  );
  return [
    createHtml("h2", {}, "Edit the configuration"),
    createHtml("p", { class: "muted" }, "A new value replaces the old one."),
    createHtml("div", { class: "atoms" }, ...labels),
    createHtml("p", { class: "controls" }, createReplyButton("This is better", "primary", buildEditReply)),
    createHtml("h2", {}, "Or request more or less of a feature"),
    createHtml(
      "p",
      { class: "controls" },
      featureSelect,
      createReplyButton("More", "secondary", () => ({ more: featureSelect.value })),
      createReplyButton("Less", "secondary", () => ({ less: featureSelect.value })),
    ),
  ];
}

function renderCritiqueForm({ conditions }: ElicitationQuestion): ChildContent[] {
  const conditionButtons = conditions.map((condition) =>
    createReplyButton(condition, "secondary", { critique: condition }),
  );
  const conditionInput = createHtml("input", {
    type: "text",
    "aria-label": "Condition",
    placeholder: "garden, not park",
  });
  const addButton = createReplyButton("Add as a feature", "primary", () => ({ critique: conditionInput.value }));
  conditionInput.addEventListener("keydown", ({ key }) => key === "Enter" && addButton.click());
  return [
    createHtml("p", { class: "controls" }, ...conditionButtons),
    createHtml("p", { class: "controls" }, conditionInput, addButton),
  ];
}

function createReplyButton(
  label: string,
  className: string,
  reply: ElicitationReply | (() => ElicitationReply),
): HTMLElement {
  const element = createHtml("button", { class: className }, label);
  element.addEventListener("click", () =>
    sendMessage({ type: "dialogue", step: "reply", reply: typeof reply === "function" ? reply() : reply }),
  );
  return element;
}

function createStepButton(label: string, className: string, message: DialogueMessage): HTMLElement {
  const element = createHtml("button", { class: className }, label);
  element.addEventListener("click", () => sendMessage({ type: "dialogue", ...message }));
  return element;
}
