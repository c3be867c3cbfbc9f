#!/bin/sh
echo preheat
echo fire
