interface Share {
  share: number;
}

/** Repeatable chance: the same seed gives the same draws. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  /** From 0 up to, but not including, 1. The generator is Mulberry32. */
  next(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** A whole number that may be `low` but not `high`. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low));
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.between(0, items.length)] ?? items[0];
  }

  /** Picks by share. The first item gets whatever the others' shares leave over. */
  weighted<Items extends readonly [Share, ...Share[]]>(items: Items): Items[number] {
    let left = this.next();
    for (const item of items.slice(1)) {
      left -= item.share;
      if (left < 0) return item;
    }
    return items[0];
  }

  hex(digits: number): string {
    let text = "";
    while (text.length < digits)
      text += this.between(0, 2 ** 32)
        .toString(16)
        .padStart(8, "0");
    return text.slice(0, digits);
  }
}
