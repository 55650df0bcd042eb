"""The paper's algorithms on instances of finite size N."""
