# Mirrors wrapper.toml. Build from the repository's root.
FROM python:3.11-slim-bookworm
WORKDIR /wrapper
COPY wrappers/python/requirements.txt ./
RUN python -m pip install --no-cache-dir --only-binary :all: -r requirements.txt
COPY wrappers/python ./
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1 TZ=UTC
USER nobody
EXPOSE 3000
CMD ["python", "server.py"]
