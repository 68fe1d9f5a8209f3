import { config } from "./dotenv.ts";

config();
