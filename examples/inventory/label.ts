import { defineComponent } from 'sqs-antidote';
import { read } from '../documents.ts';

/** A component has a circuit of its own, so orders go on while labels wait. */
export const label = defineComponent({
  name: 'Label',
  methods: {
    async print({ printer }: { printer: string }) {
      // A stand-in for a service that is down for as long as this table says so.
      if (await read(process.env.OUTAGES_TABLE, { service: printer })) throw new Error('The printer did not answer.');
    },
  },
});
