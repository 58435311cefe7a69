import { MemoryTables } from '../../shared/memory/tables/tables.ts';

export const CELLS = 'Cells';

export const cellAt = (id) => ({ TableName: CELLS, Key: { id } });

/** A cell holds the name of the last message to write it. */
export const cellWrite = ({ cell, how }, name) =>
  ({
    put: { Put: { TableName: CELLS, Item: { id: cell, writer: name } } },
    update: {
      Update: { ...cellAt(cell), UpdateExpression: 'SET writer = :w', ExpressionAttributeValues: { ':w': name } },
    },
    delete: { Delete: cellAt(cell) },
  })[how];

const isOnCell = (write) => Object.values(write).some((fields) => fields?.TableName === CELLS);

/** Applies the writes to the cells, and only records the others, which keeps a schedule cheap. */
export class CellTables extends MemoryTables {
  constructor() {
    super();
    this.define({ [CELLS]: { partitionKey: 'id' } });
  }

  write(writes, options) {
    const reasons = writes.some(isOnCell) ? super.write(writes.filter(isOnCell), options) : [];
    return writes.map((write) => (isOnCell(write) ? reasons.shift() : undefined));
  }
}
