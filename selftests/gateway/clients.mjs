// SPDX-License-Identifier: GPL-2.0
// The AWS SDK, and a bare HTTP client that borrows the SDK's signer.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { credentials, port, sh } from './guest.mjs';

const { SQS } = createRequire(`${process.env.CLIENT_DIR}/`)('@aws-sdk/client-sqs');

// It checks the digest of every body that it sends or receives.
export const connect = (toPort = port, config = {}) => new SQS({
	endpoint: `http://127.0.0.1:${toPort}`,
	region: 'us-east-1',
	credentials: { ...credentials },
	defaultsMode: 'standard',
	useQueueUrlAsEndpoint: false,
	maxAttempts: 1,
	...config,
});
export const sqs = connect();

export const arn = name => `arn:aws:sqs:us-east-1:000000000000:${name}`;
export const md5 = bytes => createHash('md5').update(bytes).digest('hex');
export const range = count => [...Array(count).keys()];
export const bodies = messages => messages.map(message => message.Body);
export const text = StringValue => ({ DataType: 'String', StringValue });
export const withIds = entries => entries.map((entry, i) => ({ Id: `e${i}`, ...entry }));
export const redrivePolicy = (dlq, maxReceiveCount) =>
	JSON.stringify({ deadLetterTargetArn: arn(dlq), maxReceiveCount });

export async function eventually(check) {
	for (const deadline = Date.now() + 120000; !await check(); await sleep(50))
		assert(Date.now() < deadline, `never true: ${check}`);
}

// @code is the Query code, without its legacy prefix.
export const refused = (promise, code, pattern = /./) => assert.rejects(promise, error => {
	assert.equal(error.Code?.replace('AWS.SimpleQueueService.', ''), code, error.message);
	assert.match(error.message, pattern);
	return true;
});

export class Queue {
	constructor(QueueUrl, client = sqs) {
		Object.assign(this, { QueueUrl, client, name: QueueUrl.split('/').pop() });
	}

	static async create(QueueName, attributes = {}, client = sqs) {
		const Attributes = { ...QueueName.endsWith('.fifo') && { FifoQueue: 'true' }, ...attributes };

		return new Queue((await client.createQueue({ QueueName, Attributes })).QueueUrl, client);
	}

	static async native(name, options = '') {
		await sh(`sqsq create ${name} ${options}`);
		return new Queue(name);
	}

	call(action, input) {
		return this.client[action]({ QueueUrl: this.QueueUrl, ...input });
	}

	send(MessageBody, more) {
		return this.call('sendMessage', { MessageBody, ...more });
	}

	sendBatch(entries) {
		return this.call('sendMessageBatch', { Entries: withIds(entries) });
	}

	async receive(more) {
		const input = { MaxNumberOfMessages: 10, MessageSystemAttributeNames: ['All'],
				MessageAttributeNames: ['All'], ...more };

		return (await this.call('receiveMessage', input)).Messages ?? [];
	}

	delete({ ReceiptHandle }) {
		return this.call('deleteMessage', { ReceiptHandle });
	}

	extend({ ReceiptHandle }, VisibilityTimeout) {
		return this.call('changeMessageVisibility', { ReceiptHandle, VisibilityTimeout });
	}

	set(Attributes) {
		return this.call('setQueueAttributes', { Attributes });
	}

	async attributes() {
		return (await this.call('getQueueAttributes', { AttributeNames: ['All'] })).Attributes;
	}

	async figure(name) {
		return Number(new RegExp(`"${name}":(\\d+)`).exec(await sh(`sqsq stat ${this.name} --json`))[1]);
	}

	// Each long poll counts as one empty receive when it starts to wait.
	untilPolled(count) {
		return eventually(async () => await this.figure('empty_receives') >= count);
	}
}

const signer = await sqs.config.signer();

// Returns the bytes of a signed request. @spoil may change it after it has been signed.
// Without an @action it is in the Query protocol.
export async function signed(action, input, { headers = {}, signing, spoil, path = '/', method = 'POST', query } = {}) {
	const body = Buffer.from(typeof input === 'string' || Buffer.isBuffer(input) ? input : JSON.stringify(input));
	const protocol = action ? { 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': `AmazonSQS.${action}` } :
				  { 'content-type': 'application/x-www-form-urlencoded; charset=utf-8' };
	const request = await signer.sign({
		method, protocol: 'http:', hostname: 'gateway', path, query, body,
		headers: { host: 'gateway', ...protocol, 'content-length': `${body.length}`, ...headers },
	}, signing);

	if (query)
		request.path += `?${new URLSearchParams(query)}`;
	spoil?.(request);
	return Buffer.concat([
		Buffer.from(`${request.method} ${request.path} HTTP/1.1\r\n` +
			    Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`).join('') + '\r\n'),
		Buffer.from(request.body),
	]);
}

export class Connection {
	#unread = Buffer.alloc(0);
	#chunks;

	static async open(bytes, toPort = port) {
		const connection = new Connection();

		connection.socket = net.connect(toPort, '127.0.0.1').on('error', () => {});
		connection.socket.setTimeout(100000, () => connection.socket.destroy()).unref();
		await once(connection.socket, 'connect');
		connection.socket.write(bytes);
		return connection;
	}

	// Returns the next response, or null if the connection ends first.
	async response() {
		this.#chunks ??= this.socket[Symbol.asyncIterator]();
		for (;;) {
			const start = this.#unread.indexOf('\r\n\r\n') + 4;
			const head = this.#unread.toString('latin1', 0, start);
			const end = start + Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);

			if (start >= 4 && end <= this.#unread.length) {
				const body = this.#unread.toString('utf8', start, end);

				this.#unread = this.#unread.subarray(end);
				return { status: Number(head.split(' ')[1]), head, body,
					 code: /^x-amzn-query-error: (.*)\r$/im.exec(head)?.[1] };
			}
			const { value } = await this.#chunks.next().catch(() => ({}));

			if (!value)
				return null;
			this.#unread = Buffer.concat([this.#unread, value]);
		}
	}
}

export async function exchange(bytes, toPort) {
	const connection = await Connection.open(await bytes, toPort);
	const response = await connection.response();

	connection.socket.destroy();
	return response;
}

export const raw = (...request) => exchange(signed(...request));

// The texts of the elements that have this name and no children.
export const texts = ({ body }, name) =>
	[...body.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g'))].map(match => match[1]);
