"""A shared room for people and robots: an asyncio server, and a three.js page with WebXR."""
