// What IAM would be asked for each request on the wire. A request that is not known here fails the test.
import type { IncomingMessage } from 'node:http';

export interface Call {
  /** The API's name for it, such as `TransactWriteItems`. */
  readonly operation: string;
  readonly action: string;
  /** The table, queue or the like, by its deployed name. */
  readonly name: string;
  /** What follows that thing's ARN, for an index or an object. */
  readonly path?: string;
}

const TRANSACT_ACTIONS = {
  Put: 'PutItem',
  Update: 'UpdateItem',
  Delete: 'DeleteItem',
  ConditionCheck: 'ConditionCheckItem',
};
const S3_OPERATIONS = { GET: 'GetObject', PUT: 'PutObject', DELETE: 'DeleteObject' };
const MAPPING_OPERATIONS = { GET: 'GetEventSourceMapping', PUT: 'UpdateEventSourceMapping' };

const lastPart = (path: string) => path.split('/').at(-1);

const JSON_SERVICES = {
  dynamodb(operation, { TableName, IndexName, RequestItems, TransactItems }) {
    if (RequestItems) return Object.keys(RequestItems).map((name) => ({ name }));
    if (!TransactItems) return [{ name: TableName, path: IndexName && `/index/${IndexName}` }];
    return TransactItems.flatMap(Object.entries).map(([kind, item]) => ({
      action: TRANSACT_ACTIONS[kind] ?? `${operation}.${kind}`,
      name: item.TableName,
    }));
  },
  sqs: (operation, { QueueUrl, QueueName }) => [
    { action: operation.replace(/Batch$/, ''), name: QueueName ?? lastPart(QueueUrl) },
  ],
  events: (_, { Entries }) => Entries.map(({ EventBusName }) => ({ name: EventBusName })),
  logs: (_, { logGroupName, logStreamName }) => [{ name: logGroupName, path: `:log-stream:${logStreamName}` }],
  ssm: (_, { Name, Path }) => [{ name: 'parameters', path: Name ?? Path }],
};

const OTHER_SERVICES = {
  sns(_method, _path, body) {
    const form = new URLSearchParams(body.toString());
    const operation = form.get('Action');
    return { operation, action: operation.replace(/Batch$/, ''), name: form.get('TopicArn').split(':').at(-1) };
  },
  s3: (method, [bucket, ...key]) => ({ operation: S3_OPERATIONS[method], name: bucket, path: `/${key.join('/')}` }),
  lambda: (method, [, kind, name, verb]) =>
    verb === 'invocations'
      ? { operation: 'Invoke', action: 'InvokeFunction', name }
      : { operation: kind === 'event-source-mappings' ? MAPPING_OPERATIONS[method] : undefined, name },
};

export function callsIn({ method, url, headers }: IncomingMessage, body: Buffer): Call[] {
  const service = /Credential=(?:[^/]+\/){3}([^/]+)/.exec(headers.authorization)?.[1];
  const operation = headers['x-amz-target']?.toString().split('.').at(-1);
  const segments = url.split('?')[0].split('/').slice(1).map(decodeURIComponent);
  const needs = JSON_SERVICES[service]?.(operation, JSON.parse(body.toString())) ?? [
    OTHER_SERVICES[service]?.(method, segments, body),
  ];
  return needs.map((need) => {
    const call = { name: url, operation, ...need };
    return { ...call, action: `${service}:${call.action ?? call.operation ?? method}` };
  });
}
