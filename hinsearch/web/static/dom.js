// Build elements. Strings become text nodes, so a name is never read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Returns a function that gives the keyboard's focus back to the element's child with the same data-focus. */
export function rememberFocus(element) {
  const name = element.contains(document.activeElement) && document.activeElement.dataset.focus;
  return () => {
    const lost = document.activeElement === document.body;
    if (name && lost) element.querySelector(`[data-focus="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
  };
}

/** Replace an element's children, and keep the focus. */
export function redraw(element, ...children) {
  const restoreFocus = rememberFocus(element);
  element.replaceChildren(...present(children));
  restoreFocus();
}

/** Call `arrange` with the element's width, once it is on the page and whenever that changes. */
export function onWidth(element, arrange) {
  let width = 0;
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (element.clientWidth && element.clientWidth !== width) arrange((width = element.clientWidth));
  })).observe(element);
  return element;
}

export function setPixels(element, lengths) {
  for (const [name, length] of Object.entries(lengths)) element.style.setProperty(name, `${length}px`);
}
