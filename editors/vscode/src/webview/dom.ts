// All elements of the page are created here. Strings become text nodes, so task content is never parsed as HTML.

export type ChildContent = Node | string | false | null | undefined;
type Attributes = Record<string, string | number>;

export function createHtml<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: ChildContent[]
): HTMLElementTagNameMap[K] {
  return populateElement(document.createElement(tag), attributes, children);
}

export function createSvg(
  tag: keyof SVGElementTagNameMap,
  attributes: Attributes,
  ...children: ChildContent[]
): SVGElement {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function filterChildren(children: ChildContent[]): (Node | string)[] {
  return children.filter((child) => child !== false && child !== null && child !== undefined);
}

function populateElement<E extends Element>(element: E, attributes: Attributes, children: ChildContent[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...filterChildren(children));
  return element;
}
