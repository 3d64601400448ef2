// SPDX-License-Identifier: GPL-2.0
// A reporter for node:test: flat TAP with diagnostics before their result, as tally.awk reads it.
export default async function* (events) {
	let count = 0;

	for await (const { type, data } of events) {
		if (type === 'test:fail') {
			const error = data.details.error.cause ?? data.details.error;

			yield `${String(error.stack ?? error).slice(0, 3000).replace(/^/gm, '# ')}\nnot `;
		}
		if (type === 'test:fail' || type === 'test:pass')
			yield `ok ${++count} ${data.name}\n`;
	}
	yield `1..${count}\n`;
}
