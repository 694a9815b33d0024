FROM python:3.11-slim

# Add `audio` or `neural` with: docker build --build-arg EXTRAS=postgres,s3,audio .
ARG EXTRAS=postgres,s3
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt "/source[$EXTRAS]" \
    && useradd --create-home dialjury \
    && install -d -o dialjury -m 700 /data

USER dialjury
WORKDIR /data
ENV DIALJURY_HOME=/data DIALJURY_LOG_FORMAT=json DIALJURY_LOG_LEVEL=info
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["dialjury"]
CMD ["serve", "--host=0.0.0.0"]
