// A sentence as the user corrects it. Ranges count words, and their end is exclusive.

const overlap = (a, b) => a.start < b.end && b.start < a.end;

export const rangeOver = (i, j) => ({ start: Math.min(i, j), end: Math.max(i, j) + 1 });

export class Draft {
  // The chosen words, as the one where the choice began and the one that moves.
  cursor = null;
  #earlier = [];

  constructor(card) {
    this.card = card;
    this.entities = card.entities;
  }

  get isEdited() {
    return this.#earlier.length > 0;
  }

  get selection() {
    return this.cursor && rangeOver(this.cursor.anchor, this.cursor.head);
  }

  get selectedEntity() {
    const range = this.selection;
    return range && this.entities.find(({ start, end }) => start === range.start && end === range.end);
  }

  entityAt(i) {
    return this.entities.find(({ start, end }) => start <= i && i < end);
  }

  entitiesOver(range) {
    return this.entities.filter((entity) => overlap(entity, range));
  }

  select({ start, end }) {
    this.cursor = { anchor: start, head: end - 1 };
  }

  // An entity is chosen whole.
  selectAt(i) {
    this.select(this.entityAt(i) ?? rangeOver(i, i));
  }

  // `step` is 1 in the direction of reading, or -1.
  move(step) {
    const { start, end } = this.selection ?? { start: this.card.words.length, end: 0 };
    const i = this.#wordBeside(step > 0 ? end - 1 : start, step);
    if (i === undefined) this.cursor = null;
    else this.selectAt(i);
  }

  // To the next entity or capitalised word, since a long sentence takes many arrows.
  jump(step) {
    do this.move(step);
    while (this.cursor && !this.selectedEntity && !/\p{Lu}/u.test(this.card.words[this.cursor.head]));
  }

  // Chooses more or fewer words. On an entity, it moves the end.
  extend(step) {
    if (!this.cursor) return this.move(step);
    if (this.selectedEntity && !this.cursor.isGrowing) return this.resize("end", step);
    const head = this.#wordBeside(this.cursor.head, step) ?? this.cursor.head;
    this.cursor = { ...this.cursor, head, isGrowing: true };
  }

  resize(edge, step) {
    if (!this.cursor) return;
    let [first, last] = [this.selection.start, this.selection.end - 1];
    if (edge === "start") first = this.#wordBeside(first, step);
    else last = this.#wordBeside(last, step);
    if (!(first <= last)) return;
    const entity = this.selectedEntity;
    if (entity) this.mark(rangeOver(first, last), entity.label, entity);
    else this.select(rangeOver(first, last));
  }

  // The new entity replaces `old`, and any that it overlaps.
  mark(range, label, old) {
    const others = this.entities.filter((entity) => entity !== old && !overlap(entity, range));
    this.#set([...others, { start: range.start, end: range.end, label }]);
    this.select(range);
  }

  remove(range) {
    this.#set(this.entities.filter((entity) => !overlap(entity, range)));
  }

  undo() {
    [this.entities, this.cursor] = this.#earlier.pop();
  }

  #set(entities) {
    entities.sort((a, b) => a.start - b.start);
    if (JSON.stringify(entities) === JSON.stringify(this.entities)) return;
    this.#earlier.push([this.entities, this.cursor]);
    this.entities = entities;
  }

  // White space can be a token, but no entity starts or ends on it.
  #wordBeside(i, step) {
    const { words } = this.card;
    do i += step;
    while (words[i]?.trim() === "");
    return i in words ? i : undefined;
  }
}
