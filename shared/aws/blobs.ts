import type { Payload } from '../core/message/message.ts';
import type { Blobs } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { codeOf } from './failures.ts';
import { lazyClient } from './lazy.ts';

export const PAYLOAD_PREFIX = 'payloads/';

export function s3Blobs(bucket: string, config: AwsConfig = {}): Blobs {
  const s3 = lazyClient(
    () => import('./sdk/s3.ts'),
    // A custom endpoint seldom has a DNS name for each bucket.
    (sdk) => new sdk.S3Client({ ...clientConfig(config), forcePathStyle: hasCustomEndpoint(config) }),
  );
  const objectAt = (key: string) => ({ Bucket: bucket, Key: PAYLOAD_PREFIX + key });

  return {
    async put(key, payload) {
      const { sdk, client } = await s3();
      await client.send(
        new sdk.PutObjectCommand({
          ...objectAt(key),
          Body: JSON.stringify({ format: 1, ...payload }),
          ContentType: 'application/json',
        }),
      );
    },

    async get(key) {
      const { sdk, client } = await s3();
      try {
        const { Body } = await client.send(new sdk.GetObjectCommand(objectAt(key)));
        const { body, attributes } = JSON.parse((await Body?.transformToString()) ?? '') as Payload;
        return { body, attributes };
      } catch (error) {
        // S3 says this only to those who may list the bucket. Others get AccessDenied.
        if (codeOf(error) === 'NoSuchKey') return undefined;
        throw error;
      }
    },

    async delete(key) {
      const { sdk, client } = await s3();
      await client.send(new sdk.DeleteObjectCommand(objectAt(key)));
    },
  };
}

const hasCustomEndpoint = ({ endpoint }: AwsConfig) =>
  Boolean(endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL);
