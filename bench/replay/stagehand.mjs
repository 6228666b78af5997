// node stagehand.mjs PACKAGES CDP_URL CACHE: does one `act` for each line of input. See stagehand.py.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [packages, cdpUrl, cacheDir] = process.argv.slice(2);
const { Stagehand } = createRequire(`${packages}/`)("@browserbasehq/stagehand");

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const read = async () => JSON.parse((await lines.next()).value ?? "null");
const write = (message) => console.log(JSON.stringify(message));

// The other end plays the model.
const llmClient = {
  type: "scripted",
  modelName: "scripted",
  async createChatCompletion() {
    write({ asks: true });
    return { data: { action: (await read()).action, twoStep: false } };
  },
};
const stagehand = new Stagehand({
  env: "LOCAL",
  localBrowserLaunchOptions: { cdpUrl },
  cacheDir,
  llmClient,
  disableAPI: true,
  disablePino: true,
  verbose: 0,
  logger() {},
});
await stagehand.init();

for (let step; (step = await read()); ) {
  const page = stagehand.context.pages().find((page) => page.targetId() === step.target);
  const acted = stagehand.act(step.instruction, { page, variables: step.variables });
  const { success, message } = await acted.catch((error) => ({ success: false, message: String(error) }));
  write({ success, message });
}
process.exit();
