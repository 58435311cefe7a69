import assert from 'node:assert/strict';
import { CELLS } from '../cells.ts';
import { checkPromise } from './promise.ts';

/** Checks that commits are serializable: what a handler read with `tx.get` still holds when its outcome is stored. */
export class ReadOracle {
  #sim;
  /** What the cells would hold if the commits had run one after another. */
  #cells = {};

  constructor(sim) {
    this.#sim = sim;
  }

  sawEntry({ name, read, wrote }) {
    this.#checkIsCurrent(name, read);
    if (Object.keys(read).length > 0) this.#sim.oracle.count('read');
    if (wrote) this.#cells[wrote.cell] = wrote.how === 'delete' ? undefined : name;
  }

  /** A rejection's text is what its handler had read. */
  sawRejection(name, { message }) {
    this.#checkIsCurrent(name, JSON.parse(message));
  }

  checkAllEnded() {
    const { tables } = this.#sim.ports.store;
    for (const [id, writer] of Object.entries(this.#cells))
      assert.equal(tables.get(CELLS, { id })?.writer, writer, `The cell ${id} is not as the commits left it`);
  }

  #checkIsCurrent(name, read) {
    for (const [cell, writer] of Object.entries(read)) {
      const current = this.#cells[cell] ?? null;
      checkPromise(2, writer === current, `${name} read ${writer} in ${cell}, and ended when it held ${current}`);
    }
  }
}
