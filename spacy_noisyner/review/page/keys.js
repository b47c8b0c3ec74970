// Turns a key press into a name such as "s", "3" or "Shift+ArrowLeft".

function nameOf(event) {
  // By position, so that shortcuts work on a French, Arabic or Russian layout too.
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  const letter = event.code.match(/^Key(\w)$/)?.[1];
  let key = event.key;
  if (digit && !"/?".includes(key)) key = digit;
  else if (letter && !/^([ -~]|\w+)$/.test(key)) key = letter;
  const isCharacter = key.length === 1;
  const modifiers = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && !isCharacter && "Shift",
  ];
  return [...modifiers.filter(Boolean), isCharacter ? key.toLowerCase() : key].join("+");
}

// `bindings` gives the keys that hold now, each with its action.
export function listenToKeys(bindings) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const name = nameOf(event);
    if (event.target.matches("input, textarea, select")) {
      if (name === "Escape") event.target.blur();
      return;
    }
    if (event.target.matches("button") && ["Enter", " "].includes(name)) return;
    const action = bindings()[name];
    if (!action) return;
    event.preventDefault();
    // A key that is held down must not answer sentences that nobody has read.
    if (!event.repeat || name.includes("Arrow")) action();
  });

  // A click leaves the focus off the button, so that Enter still saves.
  document.addEventListener("mousedown", (event) => {
    if (!event.target.closest("main button, header button")) return;
    event.preventDefault();
    document.activeElement.blur();
  });
}
