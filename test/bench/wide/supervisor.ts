import { randomUUID } from 'node:crypto';
import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb';
import {
  CreateFunctionCommand,
  DeleteFunctionCommand,
  LambdaClient,
  waitUntilFunctionActiveV2,
} from '@aws-sdk/client-lambda';
import { strToU8, zipSync } from 'fflate';
import pMap from 'p-map';
import { storedRow } from '../../../shared/aws/rows.ts';
import { admitOwn } from '../../../shared/core/lifecycle/admission.ts';
import { chunked } from '../../../shared/core/model/chunked.ts';
import { HOUR } from '../../../shared/core/model/settings.ts';
import { rowOf } from '../../../shared/core/table/rows.ts';
import { depthOf, expectDepth } from '../depth.ts';
import { orderBody, times } from '../events.ts';
import { MODELLED } from '../proxy.ts';
import type { Rig } from '../rig.ts';
import type { Scenario } from './scenario.ts';

/** While messages wait, the supervisor invokes the player to see that it starts. An empty function stands in for it. */
async function withPlayerFunction<T>(FunctionName: string | undefined, measure: () => Promise<T>): Promise<T> {
  const client = new LambdaClient();
  await client.send(
    new CreateFunctionCommand({
      FunctionName,
      Runtime: 'nodejs24.x',
      Handler: 'index.handler',
      Role: 'arn:aws:iam::000000000000:role/bench',
      Code: { ZipFile: zipSync({ 'index.js': strToU8('exports.handler = async () => ({});') }) },
    }),
  );
  try {
    await waitUntilFunctionActiveV2({ client, maxWaitTime: 60, minDelay: 0.1 }, { FunctionName });
    return await measure();
  } finally {
    await client.send(new DeleteFunctionCommand({ FunctionName }));
  }
}

/** The records go straight into the table, since failing so many messages would take minutes. */
async function superviseRecords(rig: Rig, size: number, dueAt: number) {
  const { dynamo, deployment } = rig.resources;
  const { settings, table } = deployment;
  const payload = { body: orderBody('fail'), attributes: {} };
  const puts = times(size, () => {
    const token = randomUUID();
    const { message } = admitOwn(token, payload, { settings, now: Date.now() - HOUR, random: 0, token });
    return { PutRequest: { Item: storedRow(rowOf({ ...message, version: token, dueAt }, settings)) } };
  });
  await pMap(chunked(puts, 25), (some) => dynamo.send(new BatchWriteItemCommand({ RequestItems: { [table]: some } })), {
    concurrency: 4,
  });
  const { lambda } = await rig.start('supervisor');
  return withPlayerFunction(deployment.playerFunction, () => rig.invoke(lambda, [{}], MODELLED));
}

export const SUPERVISOR_SCENARIOS: readonly Scenario[] = [
  {
    name: 'Supervisor, records waiting',
    usualSize: 5000,
    async run(rig, size) {
      const sample = await superviseRecords(rig, size, Date.now() + HOUR);
      await expectDepth(rig, 'input', 0);
      return sample;
    },
  },
  {
    name: 'Supervisor, every ticket lost',
    usualSize: 5000,
    async run(rig, size) {
      const sample = await superviseRecords(rig, size, Date.now() - HOUR);
      return { ...sample, done: await depthOf(rig, 'input') };
    },
  },
];
