/** Lines a resent history up with what has been seen. Items are numbers, and equal numbers are equal items. */
export class Alignment {
  readonly #places = new Map<number, number[]>();
  #length = 0;

  /** Gives the new item's place. */
  add(item: number): number {
    const places = this.#places.get(item);
    if (places) places.push(this.#length);
    else this.#places.set(item, [this.#length]);
    return this.#length++;
  }

  /** The item's first place after `place`, or with `step` -1 its last place before it. */
  find(item: number, place: number, step: 1 | -1): number | undefined {
    const places = this.#places.get(item);
    if (!places) return undefined;
    let [low, high] = [0, places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((places[middle] ?? 0) < place + (step > 0 ? 1 : 0)) low = middle + 1;
      else high = middle;
    }
    return places[step > 0 ? low : low - 1];
  }

  #walk(items: number[], step: 1 | -1): { places: (number | undefined)[]; found: number } {
    const places = new Array<number | undefined>(items.length).fill(undefined);
    let place = step > 0 ? -1 : this.#length;
    let found = 0;
    for (let index = step > 0 ? 0 : items.length - 1; index >= 0 && index < items.length; index += step) {
      const next = this.find(items[index] ?? -1, place, step);
      if (next === undefined) continue;
      place = next;
      places[index] = next;
      found++;
    }
    return { places, found };
  }

  /**
   * The place of each item that has been seen. A window over the latest messages lines up from the end, and a history
   * that ends in something unseen lines up from the start.
   */
  match(items: number[]): (number | undefined)[] {
    const backward = this.#walk(items, -1);
    if (backward.found === items.length) return backward.places;
    const forward = this.#walk(items, 1);
    return forward.found > backward.found ? forward.places : backward.places;
  }
}
